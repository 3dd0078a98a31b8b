package strategy

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// pfuzzer is the search of the PFuzzer paper, section 3.3.
type pfuzzer struct{ search }

// The paper gives the order of these, and not their values.
const (
	mutationOdds = 0.75
	topRanked    = 2
	topBonus     = 1.25
	restPenalty  = 0.75
	topEnergy    = 2 * epochRuns
	plainEnergy  = epochRuns
	// epochTimeouts is an epoch's time limit, counted in runs that took all of
	// their time. A clock would make one seed give many campaigns.
	epochTimeouts = 10
)

// A queued policy is one that brought new coverage.
type queued struct {
	run          *history.Run
	significance float64
	energy       int
	refills      int
}

func (s pfuzzer) Next() *history.Plan {
	origin := s.origin()
	if origin == nil || len(s.offers.all()) == 0 {
		return nil
	}
	parent, epoch := s.schedule(origin)
	plan := s.plan(mutate(s.rand(), s.h.Policy(parent.Rules), s.offers.in(parent)), parent.Number)
	plan.Epoch = epoch
	return plan
}

// schedule replays the epochs so far, and returns the current one's number and
// the run whose policy it evolves.
func (s pfuzzer) schedule(origin *history.Run) (*history.Run, int) {
	queue := []*queued{{run: origin, significance: s.significance(origin), energy: plainEnergy}}
	for epoch := 1; ; epoch++ {
		runs := slices.DeleteFunc(slices.Clone(s.h.Runs()), func(r *history.Run) bool {
			return r.Purpose != history.Search || r.Epoch != epoch
		})
		parent := pick(queue)
		// A run that ended after the epoch had begun must not change its parent.
		if len(runs) > 0 {
			if i := slices.IndexFunc(queue, func(q *queued) bool { return q.run.Number == runs[0].Parent }); i >= 0 {
				parent = queue[i]
			}
		}
		if !epochOver(runs) {
			return parent.run, epoch
		}
		parent.energy -= epochRuns
		queue = append(queue, s.rank(runs)...)
	}
}

func epochOver(runs []*history.Run) bool {
	timeouts := 0
	for _, run := range runs {
		if run.TimedOut {
			timeouts++
		}
	}
	return len(runs) >= epochRuns || timeouts >= epochTimeouts
}

func (s pfuzzer) significance(run *history.Run) float64 {
	return float64(s.h.Counts(run.Shown).Score())
}

// rank returns an epoch's interesting policies, with their scores.
func (s pfuzzer) rank(runs []*history.Run) []*queued {
	var added []*queued
	for _, run := range runs {
		if run.Novel() {
			added = append(added, &queued{run: run, significance: s.significance(run)})
		}
	}
	slices.SortStableFunc(added, func(a, b *queued) int { return cmp.Compare(b.significance, a.significance) })
	for i, q := range added {
		if i < topRanked {
			q.significance, q.energy = q.significance*topBonus, topEnergy
		} else {
			q.significance, q.energy = q.significance*restPenalty, plainEnergy
		}
	}
	return added
}

// pick returns the most significant policy that has energy. If none has, it
// first refills those of the oldest epoch whose turn it is.
func pick(queue []*queued) *queued {
	if !slices.ContainsFunc(queue, func(q *queued) bool { return q.energy > 0 }) {
		oldest := slices.MinFunc(queue, func(a, b *queued) int { return a.refills - b.refills })
		for _, q := range queue {
			if q.run.Epoch == oldest.run.Epoch {
				q.energy = plainEnergy
				q.refills++
			}
		}
	}
	var best *queued
	for _, q := range queue {
		if q.energy > 0 && (best == nil || q.significance > best.significance) {
			best = q
		}
	}
	return best
}

// mutate decides by chance for each query. To mutate, it draws one of the query's
// operators, or the normal course if it has a rule, and then a value.
func mutate(rnd *rand.Rand, p policy.Policy, queries []*asked) policy.Policy {
	bySlot := map[string]policy.Rule{}
	var slots []string
	set := func(slot string, rule policy.Rule) {
		bySlot[slot], slots = rule, append(slots, slot)
	}
	for _, rule := range p.Rules {
		set(rule.Slot(), rule)
	}
	for _, a := range queries {
		if rnd.Float64() >= mutationOdds {
			continue
		}
		var ops []policy.Op
		ruled := 0
		for _, o := range a.offers {
			if !slices.Contains(ops, o.Rule.Op) {
				ops = append(ops, o.Rule.Op)
			}
			if _, ok := bySlot[o.slotKey]; ok {
				ruled = 1
			}
		}
		choice := rnd.IntN(len(ops) + ruled)
		var values lottery[*offer]
		for _, o := range a.offers {
			if choice == len(ops) {
				delete(bySlot, o.slotKey)
			} else if o.Rule.Op == ops[choice] {
				values.add(o, o.Weight)
			}
		}
		if !values.empty() {
			o := values.draw(rnd)
			set(o.slotKey, o.Rule)
		}
	}
	var child policy.Policy
	for _, slot := range slots {
		if rule, ok := bySlot[slot]; ok {
			child.Rules = append(child.Rules, rule)
			delete(bySlot, slot)
		}
	}
	return child
}
