package strategy

import (
	"math/rand/v2"
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// adaptive runs the policy that is likeliest to show something new. It works
// out from all runs what leads to each known query (blame.go), draws thousands
// of gates that could hide more and that no run has opened (belief.go), and
// finds the policy that opens most of them at once (climb.go).
type adaptive struct{ search }

// patience, divided by the budget, is the least gain for which a blind guess
// is run: 0.025 of an offer's weight in 60 runs.
const patience = 1.5

func (s adaptive) Next() *history.Plan {
	if plan := s.retry(); plan != nil {
		return plan
	}
	if s.perturbationIsDue() {
		if plan := s.perturb(); plan != nil {
			return plan
		}
	}
	if plan := s.explore(); plan != nil {
		return plan
	}
	if plan := s.perturb(); plan != nil {
		return plan
	}
	return s.secondLook()
}

func (s adaptive) explore() *history.Plan {
	rnd, sp := s.rand(), s.space()
	if plan := s.alone(sp); plan != nil {
		return plan
	}
	guesses := s.guesser(sp, rnd).guesses()
	// After two lost runs, the rules that they share sit one out.
	if suspects := s.wreckers(); len(suspects) > 0 {
		safe := slices.DeleteFunc(slices.Clone(guesses), func(g guess) bool {
			return slices.ContainsFunc(suspects, func(id history.RuleID) bool { return g.has(sp.byRule[id].slot) })
		})
		for i := range safe {
			safe[i].due = true
		}
		if plan := s.choose(sp, safe, rnd); plan != nil {
			return plan
		}
	}
	return s.choose(sp, guesses, rnd)
}

// wreckers returns the rules common to the last runs, if two or more were lost,
// and that no run has survived.
func (s adaptive) wreckers() (common history.Rules) {
	lost := 0
	for _, run := range slices.Backward(s.h.Runs()) {
		if run.Error == "" {
			break
		}
		if lost++; lost == 1 {
			common = run.Rules
		}
		common = common.Without(common.Without(run.Rules))
	}
	if lost < 2 {
		return nil
	}
	for _, run := range s.h.Evidence() {
		common = common.Without(run.Applied)
	}
	return common
}

// choose returns a run that tests many of the guesses, if they are worth one.
func (s adaptive) choose(sp *space, guesses []guess, rnd *rand.Rand) *history.Plan {
	const attempts = 8
	for attempt := 0; attempt < attempts && len(guesses) > 0; attempt++ {
		at, gain := bestPoint(rnd, len(sp.slots), guesses)
		if at == nil || gain < patience/float64(s.Runs) && !slices.ContainsFunc(guesses, func(g guess) bool { return g.due }) {
			return nil
		}
		if p := sp.policyAt(at); !s.foreseen(p) {
			return s.plan(p, s.parentOf(sp, at))
		}
		guesses = slices.DeleteFunc(guesses, func(g guess) bool { return g.openAt(at) })
	}
	return nil
}

// foreseen reports whether a run of the policy would be wasted. One whose trace
// was partial earns another.
func (s search) foreseen(p policy.Policy) bool {
	outlook := s.h.Foresee(p)
	if len(outlook.Runs) == 1 && len(outlook.Pending) == 0 && outlook.Runs[0].Partial {
		return false
	}
	return outlook.Known()
}

// parentOf returns the run in the queue, which is those that brought new
// coverage, that has most in common with the point.
func (s adaptive) parentOf(sp *space, at point) int {
	parent, closest := s.h.Controls()[0].Number, 0
	for _, run := range s.h.Evidence() {
		shared := 0
		for _, id := range run.Applied {
			if place := sp.byRule[id]; at[place.slot] == place.option {
				shared += 2
			} else {
				shared--
			}
		}
		if run.Novel() && shared > closest {
			parent, closest = run.Number, shared
		}
	}
	return parent
}
