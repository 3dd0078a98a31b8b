package strategy

import (
	"cmp"
	"slices"

	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// alone gives a run of its own to an offer that rests on evidence, and has led
// nowhere among many rules: any of those may have shut the same gate. It takes
// one run in three once the search has run dry.
func (s adaptive) alone(sp *space) *history.Plan {
	const dryFrom, every = 3, 3
	if dry := s.drySpell(); dry < dryFrom || dry%every != 0 {
		return nil
	}
	candidates := slices.DeleteFunc(slices.Clone(sp.openers), func(o *opener) bool {
		slot := sp.slots[o.slot]
		unlists := slot.removing.has(o.option) && len(slot.blacklist.absent) > 1
		return o.worth < sure || !slot.tried.has(o.option) || !o.hinted && !unlists
	})
	slices.SortStableFunc(candidates, func(a, b *opener) int { return cmp.Or(cmp.Compare(b.worth, a.worth), b.index-a.index) })
	groups := s.smallestGroups()
	for _, o := range candidates {
		i := slices.IndexFunc(groups, func(g *history.Group) bool { return g.Runs[0].Shown.Has(o.query) })
		if i < 0 {
			continue
		}
		if p := withRule(s.h.Policy(groups[i].Rules), o.Rule); !s.foreseen(p) {
			return s.plan(p, groups[i].Runs[0].Number)
		}
	}
	return nil
}

// drySpell counts the search runs since the last run that brought new coverage.
func (s search) drySpell() (dry int) {
	for _, run := range slices.Backward(s.h.Runs()) {
		if run.Ended && run.Error == "" && run.Novel() {
			break
		}
		if run.Purpose == history.Search {
			dry++
		}
	}
	return dry
}

func (s search) smallestGroups() []*history.Group {
	groups := slices.Clone(s.h.Groups())
	slices.SortStableFunc(groups, func(a, b *history.Group) int { return len(a.Rules) - len(b.Rules) })
	return groups
}
