package strategy

import (
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// A blacklist is what one site asks about, if the sample should stop at any of
// it. Its loop shows the same blocks whichever thing was found, so runs alone
// would have to learn of each by itself that it must stay away.
type blacklist struct {
	// absent has a clause for each thing that a rule could bring.
	absent gate
}

const (
	// blacklistOdds is the chance that a gate which needs one thing away needs the
	// others that its site asks about to stay away too.
	blacklistOdds = 0.8
	// maxBlacklisted bounds the size of a gate, and so the time to choose.
	maxBlacklisted = 64
)

// findBlacklists ties each slot that brings or removes a thing to the blacklist of its site.
func (sp *space) findBlacklists() {
	bySite, byItem := map[[2]string]*blacklist{}, map[string]*blacklist{}
	for _, o := range sp.openers {
		slot, site := sp.slots[o.slot], [2]string{o.Rule.Family, string(o.site)}
		if bySite[site] == nil {
			bySite[site] = &blacklist{}
		}
		switch list := bySite[site]; {
		case o.Rule.Op == policy.Succeed || len(o.Rule.Add) > 0:
			slot.blacklist, slot.bringing = list, slot.bringing|1<<o.option
			if len(list.absent) < maxBlacklisted {
				list.bar(sp, o.place)
			}
			if o.hinted && len(o.Rule.Add) == 1 {
				byItem[policy.Fold(o.Rule.Add[0])] = list
			}
		case o.Rule.Op == policy.Fail || o.Rule.Op == policy.Edit:
			slot.blacklist, slot.removing = list, slot.removing|1<<o.option
		}
	}
	// To give the sample or its parent such a name is to list it too.
	for _, o := range sp.openers {
		if list := byItem[policy.Fold(string(o.Rule.Value))]; list != nil && len(list.absent) < 2*maxBlacklisted {
			list.bar(sp, o.place)
		}
	}
}

func (b *blacklist) bar(sp *space, at place) {
	b.absent.and(clause{at.slot, sp.slots[at.slot].all() &^ (1 << at.option)})
}

// wantsAway reports whether the clause removes the slot's thing, or forbids bringing it.
func (s *slot) wantsAway(c clause) bool {
	if c.allowed&normal == 0 {
		return c.allowed&s.removing != 0
	}
	return s.bringing&^c.allowed != 0
}

// heedBlacklists narrows a gate that wants a thing away, so that it brings none of its like.
func (g *guesser) heedBlacklists(into *gate) {
	var heeded []*blacklist
	for _, c := range *into {
		slot := g.slots[c.slot]
		if !slot.wantsAway(c) || len(slot.blacklist.absent) < 2 || slices.Contains(heeded, slot.blacklist) {
			continue
		}
		heeded = append(heeded, slot.blacklist)
		if g.rnd.Float64() >= blacklistOdds {
			continue
		}
		before := *into
		for _, absent := range slot.blacklist.absent {
			if !before.has(absent.slot) {
				*into = append(*into, absent)
			}
		}
	}
}
