package strategy

import (
	"slices"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

const (
	// dryRuns is how many runs in a row must bring nothing for ordinary rules to
	// count as dry. Blind offers never quite run out.
	dryRuns = 5
	// maxPins bounds the calls that one run fails by name.
	maxPins = 32
)

// perturbationIsDue reports whether perturbation comes before ordinary rules
// now: they are dry, or half the budget is gone, or it has just paid off.
func (s adaptive) perturbationIsDue() bool {
	dry := 0
	for _, run := range slices.Backward(s.h.Runs()) {
		if run.Purpose == history.Perturb {
			if dry == 0 {
				return run.Novel()
			}
			break
		}
		if run.Purpose == history.Search {
			if run.Novel() {
				break
			}
			dry++
		}
	}
	return dry >= dryRuns || dry > 0 && 2*len(s.h.Runs()) >= s.Runs
}

// perturb returns a run in which calls go wrong, or nil if enough have been made.
func (s adaptive) perturb() *history.Plan {
	if s.Perturbation == nil || 5*s.h.Count(history.Perturb) > s.Runs {
		return nil
	}
	groups := slices.Clone(s.h.Groups())
	slices.SortStableFunc(groups, func(a, b *history.Group) int { return len(a.Rules) - len(b.Rules) })
	plan := s.failActions(groups)
	if plan == nil {
		plan = s.leaveToChance(groups)
	}
	if plan != nil {
		plan.Purpose = history.Perturb
	}
	return plan
}

// failActions fails the actions of a run that have never been failed. A sample
// that gives up at the first leaves the rest for the next such run.
func (s adaptive) failActions(groups []*history.Group) *history.Plan {
	for _, group := range groups {
		p := s.h.Policy(group.Rules)
		for _, event := range group.Runs[0].Events {
			if pin, ok := s.pin(event); ok && len(p.Rules) < len(group.Rules)+maxPins && !s.spent(pin) {
				p = withRule(p, pin)
			}
		}
		if len(p.Rules) > len(group.Rules) && !s.foreseen(p) {
			return s.plan(p, group.Runs[0].Number)
		}
	}
	return nil
}

// pin returns the rule that fails an action, if it has not failed by itself.
func (s adaptive) pin(event history.Feature) (policy.Rule, bool) {
	action := s.h.Action(event)
	if action == nil || !action.Effect.Conspicuous() || action.Failed || action.LogOnly || action.Indirect || s.h.Name(event) != event && !s.h.Random(event) {
		return policy.Rule{}, false
	}
	pin := policy.Rule{Family: catalog.Calls, Subject: action.Target, Op: policy.Perturb, Value: "error"}
	if action.Target == "" || s.h.Random(event) {
		pin.Subject, pin.Site = "", action.Site
	}
	protected := slices.ContainsFunc(s.Perturbation.Protect, func(path string) bool { return history.Within(action.Target, path) })
	return pin, !protected && (pin.Subject != "" || pin.Site != "") && pin.Validate() == nil
}

// spent reports whether the rule has had its chance: it took effect, is under
// way, or did not although its action came.
func (s adaptive) spent(pin policy.Rule) bool {
	id, known := s.h.RuleID(pin.Key())
	if !known {
		return false
	}
	const maxTries = 3
	tries := 0
	for _, run := range s.h.Runs() {
		if run.Purpose != history.Perturb || !run.Rules.Has(id) {
			continue
		}
		came := func(event history.Feature) bool {
			same, ok := s.pin(event)
			return ok && same.Slot() == pin.Slot()
		}
		if tries++; !run.Ended || run.Applied.Has(id) || tries >= maxTries || slices.ContainsFunc(run.Events, came) {
			return true
		}
	}
	return false
}

// thresholds are the shares of calls that random runs perturb, in turn. Many
// faults reach a fallback soonest, and few let a long path get to its end.
var thresholds = []float64{0.5, 0.25, 0.1}

// leaveToChance perturbs calls at random, on the path that goes furthest.
func (s adaptive) leaveToChance(groups []*history.Group) *history.Plan {
	made := 0
	for _, run := range s.h.Runs() {
		if run.Purpose == history.Perturb && s.h.ByChance(run.Rules) {
			made++
		}
	}
	if made >= max(s.Runs/15, 1) {
		return nil
	}
	best, furthest := groups[0], 0
	for _, group := range groups {
		if score := s.h.Counts(group.Runs[0].Shown).Score(); score > furthest && !s.h.ByChance(group.Rules) {
			best, furthest = group, score
		}
	}
	random := *s.Perturbation
	random.Seed, random.Threshold, random.Dynamic = s.rand().Uint32(), thresholds[made%len(thresholds)], false
	rule := policy.Rule{Family: catalog.Calls, Op: policy.Perturb, Random: &random}
	return s.plan(withRule(s.h.Policy(best.Rules), rule), best.Runs[0].Number)
}
