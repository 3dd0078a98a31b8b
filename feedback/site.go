package feedback

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// These stand for a size that the report does not give. Few modules are larger,
// and the next one's base bounds it further.
const (
	assumedProgramSize = 16 << 20
	assumedLibrarySize = 2 << 20
)

// A span is a range of addresses. A zero base or size is unknown.
type span struct{ base, size uint64 }

type module struct {
	span
	path string
}

// ofSystem takes a library for which the log has no folder to be Windows' own.
func (m module) ofSystem() bool {
	return strings.Contains(strings.ToLower(m.path), `:\windows\`) || !strings.Contains(m.path, `\`)
}

func (m module) extent() uint64 {
	if m.ofSystem() {
		return cmp.Or(m.size, assumedLibrarySize)
	}
	return cmp.Or(m.size, assumedProgramSize)
}

// A layout is the modules of a process.
type layout []module

// sorted prepares a layout for find. Of two modules at one base, it keeps the
// earlier, unless only the later has a size.
func (l layout) sorted() layout {
	l = slices.DeleteFunc(l, func(m module) bool { return m.base == 0 })
	slices.SortStableFunc(l, func(a, b module) int {
		return cmp.Or(cmp.Compare(a.base, b.base), cmp.Compare(min(b.size, 1), min(a.size, 1)))
	})
	return slices.CompactFunc(l, func(a, b module) bool { return a.base == b.base })
}

func (l layout) find(address uint64) (module, bool) {
	i := sort.Search(len(l), func(i int) bool { return l[i].base > address }) - 1
	if i < 0 || address-l[i].base >= l[i].extent() {
		return module{}, false
	}
	return l[i], true
}

// siteOf turns an absolute address into a site that is the same in every run,
// by what the report alone says of the process's modules. It also reports
// whether the code there is the system's: CAPE names such a caller only where
// it finds none of the program's on the stack.
func (l *Log) siteOf(p *Process, address uint64) (site policy.Site, system bool) {
	m, found := p.modules.find(address)
	if shared, ok := l.system.find(address); ok && (!found || m.size == 0 && shared.base > m.base) {
		m, found = shared, true
	}
	if !found {
		amongLibraries := address >= 0x60000000 && address < 0x80000000 || address >= 0x7f0000000000
		// Allocations start at multiples of 64 KB, so relocation keeps the low bits.
		return policy.Site(fmt.Sprintf("code-%08x", address&0xffff)), amongLibraries
	}
	isImage := m.base == p.image.base
	switch offset := address - m.base; {
	case m.base == p.dll.base, isImage && l.root != nil && l.root.dll.base == 0 && strings.EqualFold(p.Path, l.root.Path):
		return siteIn("sample", offset), false
	case isImage:
		return siteIn(moduleName(m.path), offset), p.injected
	default:
		return siteIn(moduleName(m.path), offset), m.ofSystem()
	}
}

func siteIn(module string, offset uint64) policy.Site {
	return policy.Site(fmt.Sprintf("%s+%#x", module, offset))
}
