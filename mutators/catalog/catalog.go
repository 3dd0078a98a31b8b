// Package catalog is the one table of what a sample can ask and do: the query
// families, the effects of actions, and the APIs behind both. The hook layer's
// C tables and docs/apis.md are generated from it.
//
// It is internal to multipath, and may change in any release.
package catalog

import "sync"

// A Section holds APIs that must agree with one another, and the families that
// they answer.
type Section struct {
	Name     string
	Families []Family
	Groups   []Group
	// Prepare names a C function that runs as each process of the sample starts,
	// before capemon loads. It makes the machine fit the rules where it can.
	Prepare string
}

var sections []*Section

// section adds s to the catalog, so that a section is declared in one place.
func section(s Section) *Section {
	sections = append(sections, &s)
	return &s
}

// Sections returns the whole catalog, in a fixed order.
func Sections() []*Section { return sections }

var familiesByName = sync.OnceValue(func() map[string]*Family {
	byName := map[string]*Family{}
	for _, family := range Families() {
		byName[family.Name] = family
	}
	return byName
})

// Families returns every query family, in a fixed order.
func Families() []*Family {
	var all []*Family
	for _, s := range sections {
		for i := range s.Families {
			all = append(all, &s.Families[i])
		}
	}
	return all
}

// FamilyNamed returns the family of that name, or nil.
func FamilyNamed(name string) *Family { return familiesByName()[name] }
