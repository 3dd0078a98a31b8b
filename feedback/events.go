package feedback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/mutators/catalog"
)

// What is kept of a log. A process's share keeps one busy service from
// crowding out the sample's later children.
const (
	maxEventBytes        = 48 << 20
	maxProcessEventBytes = 12 << 20
	maxCallerEvents      = 1024
	maxHandles           = 4096
	maxLoggedItems       = 512
	entryOverhead        = 256
)

// An event is a distinct query or action in the log of one process.
type event struct {
	eventKey
	api, subject string
	// value is a query's answer, or an action's detail.
	value, pattern string
	items          []string
	// ok says that a query's subject was found, or that an action worked.
	ok bool
	// other is the id of the process that an action is aimed at.
	other int
}

type eventKey struct {
	caller uint64
	fact
}

// A fact is an event wherever it is made from. It has a family or an effect.
type fact struct {
	family string
	effect catalog.Effect
	folded string
}

// A caller is one return address in a process.
type caller struct {
	events int
	// family is that of the first query made from here.
	family string
	// library says that the call went to a system library, which made further
	// calls of its own: CAPE credits those to the same address.
	library bool
}

// companions are logged along with any plain call, so they betray no library.
var companions = set[string]{
	"RtlDosPathNameToNtPathName_U": {}, "NtClose": {}, "RegCloseKey": {}, "NtQueryKey": {},
	"NtQueryInformationFile": {}, "NtAllocateVirtualMemory": {}, "NtFreeVirtualMemory": {},
}

// moduleArguments names the path and the base in calls that say where a module lies.
var moduleArguments = map[string][2]string{
	"DllLoadNotification":             {"DllName", "DllBase"},
	"LdrLoadDll":                      {"FileName", "BaseAddress"},
	"LdrGetDllHandle":                 {"FileName", "ModuleHandle"},
	"LdrGetDllHandleEx":               {"DllName", "DllHandle"},
	"LdrGetProcedureAddress":          {"ModuleName", "ModuleHandle"},
	"LdrGetProcedureAddressForCaller": {"ModuleName", "ModuleHandle"},
}

// A callReader boils the calls of one process down to its events.
type callReader struct {
	*Process
	budget  *int
	spent   int
	seen    map[eventKey]*event
	bases   set[uint64]
	handles map[uint64]string
}

func newCallReader(p *Process, budget *int) *callReader {
	p.callers = map[uint64]*caller{}
	return &callReader{Process: p, budget: budget, seen: map[eventKey]*event{}, handles: map[uint64]string{}}
}

// afford takes memory for an entry with so many bytes of text, if there is any left.
func (r *callReader) afford(text int) bool {
	cost := entryOverhead + text
	if cost > *r.budget || r.spent+cost > maxProcessEventBytes {
		r.truncated = true
		return false
	}
	*r.budget -= cost
	r.spent += cost
	return true
}

func (r *callReader) add(c *call) {
	api := unquoted(c.api)
	if names, ok := moduleArguments[string(api)]; ok {
		r.addModule(c.Text(names[0]), c.Number(names[1]))
	}
	address := number(string(unquoted(c.caller)))
	if address == 0 || string(api) == "__anomaly__" {
		return
	}
	from := r.callers[address]
	if from == nil {
		if !r.afford(0) {
			return
		}
		from = &caller{}
		r.callers[address] = from
	}
	rows := catalog.LoggedAPIs()[string(api)]
	from.library = from.library || rows == nil && !companions.has(string(api))
	for _, row := range rows {
		if row.When == nil || row.When(c) {
			r.addRow(c, row, address, from)
		}
	}
}

func (r *callReader) addModule(path string, base uint64) {
	isAlias := strings.HasPrefix(path, "api-ms-") || strings.HasPrefix(path, "ext-ms-")
	if path != "" && !isAlias && base != 0 && !r.bases.has(base) && r.afford(len(path)) {
		r.bases.add(base)
		r.modules = append(r.modules, module{span{base: base}, path})
	}
}

func (r *callReader) addRow(c *call, row *catalog.Logged, address uint64, from *caller) {
	if from.events >= maxCallerEvents && row.Handle == "" {
		r.truncated = true
		return
	}
	subject, ok := r.subjectOf(c, row)
	if !ok {
		return
	}
	if row.Handle != "" {
		if len(r.handles) >= maxHandles {
			clear(r.handles) // nearly all are closed by now
		}
		r.handles[c.Number(row.Handle)] = clip(subject, 300)
	}
	if row.Effect == "" && catalog.FamilyNamed(row.Family) == nil {
		return
	}
	from.note(row)
	key := eventKey{address, fact{row.Family, row.Effect, loggedForm(subject)}}
	e := r.seen[key]
	if e == nil {
		if e = newEvent(c, row, key, subject); !r.afford(len(e.subject) + len(e.folded) + len(e.value) + len(e.pattern)) {
			return
		}
		from.events++
		r.seen[e.eventKey] = e
		r.events = append(r.events, e)
	}
	switch {
	case row.Effect != "":
		e.ok = e.ok || c.succeeded()
	case isList(row.Family) && c.succeeded() && len(e.items) < maxLoggedItems:
		if item := c.Text(row.Value); item != "" && !slices.Contains(e.items, item) && r.afford(len(item)) {
			e.items = append(e.items, item)
		}
	}
}

// note learns what kind of call this is: one plain call asks one kind of
// thing, while loading a library or starting a program asks many.
func (c *caller) note(row *catalog.Logged) {
	c.family = cmp.Or(c.family, row.Family)
	c.library = c.library || row.Family != "" && row.Family != c.family ||
		row.Effect == catalog.LibraryLoad || row.Effect == catalog.ProcessStart || row.Effect == catalog.NetRequest
}

func isList(family string) bool { return catalog.FamilyNamed(family).Shape == catalog.List }

func newEvent(c *call, row *catalog.Logged, key eventKey, subject string) *event {
	// Clones, since a short part of an argument would keep all of it in memory.
	key.folded = strings.Clone(key.folded)
	e := &event{eventKey: key, api: string(unquoted(c.api)), subject: strings.Clone(subject), ok: c.succeeded()}
	if row.Found != nil {
		e.ok = row.Found(c)
	}
	if row.Value != "" && (row.Effect != "" || e.ok && !isList(row.Family)) {
		e.value = strings.Clone(clip(c.Text(row.Value), 1024))
	}
	switch row.Form { // only these two carry more than a subject
	case catalog.AsListing:
		e.pattern = strings.Clone(baseName(c.Text(row.Subject[0])))
	case catalog.AsProcess:
		e.other = int(number(subject) & 0x7fffffff)
	}
	return e
}
