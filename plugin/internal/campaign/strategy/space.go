package strategy

import (
	"math"
	"math/bits"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// A space lays out the policies worth choosing from. It has a slot for each
// query that rules can answer, and a policy is a point in it.
type space struct {
	slots   []*slot
	openers []*opener
	bySlot  map[string]int
	byRule  map[history.RuleID]place
}

// A slot has up to 64 options. Option 0 is the normal course.
type slot struct {
	rules []*policy.Rule
	keys  map[string]uint8
	// blocks has each option's prior odds of keeping activity hidden.
	blocks []float64
	// tried has the options that have taken effect, and given those in any policy.
	tried, given options
	// hinted has the options that a hint brought.
	hinted options
	// bringing and removing have the options that do so to a thing which may be on the blacklist.
	bringing, removing options
	blacklist          *blacklist
	// events are the queries that the slot's rules answer.
	events []history.Feature
	// weight is that of its best offer, and so how likely it is to matter at all.
	weight float64
}

// options is a set of a slot's options.
type options uint64

const (
	normal options = 1
	// overflow stands for every rule that finds its slot full.
	overflow = 63
	// maxUntried is plenty, since a run can try only one of them.
	maxUntried = 12
)

func (o options) has(option uint8) bool { return o&(1<<option) != 0 }

func (o options) count() int { return bits.OnesCount64(uint64(o)) }

type place struct {
	slot   int
	option uint8
}

// A point has an option for each slot.
type point []uint8

// An opener is an offer that may be what hidden activity waits for.
type opener struct {
	place
	*offer
	// query is the feature of the query that it answers.
	query history.Feature
	site  policy.Site
	// worth is the offer's weight, less what speaks against its query, and odds
	// is that times the prior.
	worth, odds float64
	// tries counts the runs that were given the rule.
	tries int
	// index is its place among the openers, which are in the order of their queries.
	index int
	// rank counts the sample's own queries that were seen before its query.
	rank int
}

const (
	// negligible offers give the real outcome, or as good as.
	negligible = 0.005
	// A library's own queries, and those about a name that will not come up
	// again, are seldom gates.
	indirectOdds = 0.04
	randomOdds   = 0.04
	// fatigue is the number of a slot's guesses that must fail to halve the
	// odds of the next: the sample probably does not care.
	// Hints that are less than sure tire faster, as they may belong to other code.
	fatigue, sure = 6.0, 0.75
	// priorTrust flattens the priors, which come from a few dozen families.
	priorTrust = 0.65
)

func (s search) space() *space {
	sp := &space{bySlot: map[string]int{}, byRule: map[history.RuleID]place{}}
	tries := map[place]int{}
	for _, run := range s.h.Runs() {
		for _, id := range run.Rules {
			at, known := sp.byRule[id]
			if !known {
				rule := s.h.Rule(id)
				at = sp.put(&rule, rule.Slot(), s.h.RuleKey(id))
				sp.byRule[id] = at
			}
			tries[at]++
			sp.slots[at.slot].given |= 1 << at.option
			if run.Applied.Has(id) {
				sp.slots[at.slot].tried |= 1 << at.option
			}
		}
	}
	rank := 0
	for _, a := range s.offers.asked {
		for _, offer := range a.offers {
			if o := s.opener(sp, a, offer); o != nil {
				o.tries = tries[o.place]
				o.index, o.rank = len(sp.openers), rank
				sp.openers = append(sp.openers, o)
			}
		}
		if !a.Indirect {
			rank++
		}
	}
	for _, o := range sp.openers {
		slot := sp.slots[o.slot]
		switch failed := float64((slot.like(o.offer) & slot.tried).count()); {
		case !o.hinted:
			o.odds /= 1 + max(failed-2, 0)/fatigue
		case o.Weight < sure:
			o.odds /= 1 + failed*failed*failed/fatigue
		}
	}
	sp.findBlacklists()
	return sp
}

// opener gives the offer its place, unless it is not worth one.
func (s search) opener(sp *space, a *asked, offer *offer) *opener {
	if offer.Weight < negligible || s.offers.redundant(a, offer.Rule) {
		return nil
	}
	if i, ok := sp.bySlot[offer.slotKey]; ok && offer.Weight < strong {
		slot := sp.slots[i]
		if _, placed := slot.keys[offer.key]; !placed && (slot.like(offer)&^slot.given).count() >= maxUntried {
			return nil
		}
	}
	o := &opener{place: sp.put(&offer.Rule, offer.slotKey, offer.key), offer: offer, query: s.h.Name(a.event), site: a.Site, worth: offer.Weight}
	if o.option == overflow {
		return nil
	}
	slot := sp.slots[o.slot]
	if offer.hinted {
		slot.hinted |= 1 << o.option
	}
	if a.Indirect && !offer.hinted { // to compare an answer is to make the query one's own
		o.worth *= indirectOdds
	}
	if s.h.Random(a.event) && offer.Rule.Subject != "" {
		o.worth *= randomOdds
	}
	// A value that the sample was seen to want needs no statistics.
	o.odds = o.worth
	prior := s.Priors.of(a.API, offer.Rule.Op)
	if !offer.hinted {
		o.odds *= math.Pow(prior.Opens, priorTrust)
	}
	slot.blocks[o.option] = prior.Blocks * (0.1 + o.worth)
	slot.weight = max(slot.weight, o.worth)
	if n := len(slot.events); n == 0 || slot.events[n-1] != a.event {
		slot.events = append(slot.events, a.event)
	}
	return o
}

func (sp *space) put(rule *policy.Rule, slotKey, key string) place {
	i, ok := sp.bySlot[slotKey]
	if !ok {
		i = len(sp.slots)
		sp.bySlot[slotKey] = i
		sp.slots = append(sp.slots, &slot{rules: make([]*policy.Rule, 1), blocks: make([]float64, 1), keys: map[string]uint8{}})
	}
	slot := sp.slots[i]
	option, ok := slot.keys[key]
	switch {
	case ok:
	case len(slot.rules) == overflow:
		option = overflow
	default:
		option = uint8(len(slot.rules))
		slot.keys[key] = option
		slot.rules, slot.blocks = append(slot.rules, rule), append(slot.blocks, 0.1)
	}
	return place{i, option}
}

// like returns the options that are of the offer's kind: from hints, or not. A
// host of the one must not keep the other from its turn.
func (s *slot) like(o *offer) options {
	if o.hinted {
		return s.hinted
	}
	return s.all() &^ s.hinted &^ normal
}

// all returns the slot's options.
func (s *slot) all() options { return 1<<len(s.rules) - 1 }

func (sp *space) pointOf(rules history.Rules) point {
	at := make(point, len(sp.slots))
	for _, id := range rules {
		at[sp.byRule[id].slot] = sp.byRule[id].option
	}
	return at
}

func (sp *space) policyAt(at point) policy.Policy {
	var p policy.Policy
	for i, option := range at {
		if option != 0 {
			p.Rules = append(p.Rules, *sp.slots[i].rules[option])
		}
	}
	return p
}

// A clause demands one of some options in a slot.
type clause struct {
	slot    int
	allowed options
}

// A gate is what it takes to reach something: all of its clauses must hold.
type gate []clause

func (g gate) openAt(at point) bool {
	for _, c := range g {
		if !c.allowed.has(at[c.slot]) {
			return false
		}
	}
	return true
}

// and narrows the gate, and reports whether it can still open.
func (g *gate) and(c clause) bool {
	for i := range *g {
		if known := &(*g)[i]; known.slot == c.slot {
			known.allowed &= c.allowed
			return known.allowed != 0
		}
	}
	*g = append(*g, c)
	return c.allowed != 0
}

// opposite returns the options that answer no where the operator answers yes,
// or the reverse.
func (s *slot) opposite(op policy.Op) options {
	var found options
	for option, rule := range s.rules[1:] {
		if op == policy.Succeed && rule.Op == policy.Fail || op == policy.Fail && rule.Op == policy.Succeed {
			found |= 2 << option
		}
	}
	return found
}
