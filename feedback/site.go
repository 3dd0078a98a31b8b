package feedback

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// Stand-ins for the paths of two modules.
const (
	monitor   = "<capemon>"
	theSample = "<sample>"
)

// assumedSize stands for a size that the report does not give. Few images are
// larger, and the next module's base bounds it further.
const assumedSize = 16 << 20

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
	if i < 0 || address-l[i].base >= cmp.Or(l[i].size, assumedSize) {
		return module{}, false
	}
	return l[i], true
}

// An origin is the kind of code that made a call. CAPE names the first caller
// outside Windows' libraries, and one inside only where the stack has no other.
type origin int

const (
	fromProgram origin = iota
	fromSystem
	fromMonitor
)

// siteOf turns an absolute address into a site that is the same in every run,
// by what the report alone says of the process's modules.
func (l *Log) siteOf(p *Process, address uint64) (policy.Site, origin) {
	m, found := p.modules.find(address)
	if shared, ok := l.system.find(address); ok && (!found || m.size == 0 && shared.base > m.base) {
		m, found = shared, true
	}
	if !found {
		// Allocations start at multiples of 64 KB, so relocation keeps the low bits.
		site := policy.Site(fmt.Sprintf("code-%08x", address&0xffff))
		if address >= 0x60000000 && address < 0x80000000 || address >= 0x7f0000000000 { // where libraries are put
			return site, fromSystem
		}
		return site, fromProgram
	}
	isImage := m.base == p.image.base
	switch {
	case m.path == monitor:
		return "", fromMonitor
	case m.base == p.dll.base, isImage && l.root != nil && l.root.dll.base == 0 && strings.EqualFold(p.Path, l.root.Path):
		return siteIn("sample", address-m.base), fromProgram
	case isImage && p.injected, !isImage && m.ofSystem():
		return siteIn(moduleName(m.path), address-m.base), fromSystem
	}
	return siteIn(moduleName(m.path), address-m.base), fromProgram
}

func siteIn(module string, offset uint64) policy.Site {
	return policy.Site(fmt.Sprintf("%s+%#x", module, offset))
}
