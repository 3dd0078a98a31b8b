package history

import (
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// Traps returns the traps for a run of the search.
func (h *History) Traps() runner.Traps {
	if h.trapsOff {
		return runner.NoTraps
	}
	return runner.AllTraps
}

// MindsTraps reports whether traps went off because the sample behaves
// differently under them. The runs that had them are then no evidence.
func (h *History) MindsTraps() bool { return h.trapsOff }

// trapWitnesses is how many runs of each kind it takes to blame traps for a
// difference: with one, any flaky action would do it.
const trapWitnesses = 2

// TrapCheck returns a run that helps to tell whether traps are behind a
// difference between runs of one policy, or nil if there is no such doubt.
func (h *History) TrapCheck() *Plan {
	for _, group := range h.groups {
		plain, trapped := group.byTraps()
		if !h.differ(plain, trapped) {
			continue
		}
		outlook := h.ForeseeRules(group.Rules)
		// A run that lands in another group is no witness, hence the bound.
		if len(outlook.Pending) > 0 || outlook.Hopeless() || len(outlook.Runs) > len(group.Runs)+trapWitnesses {
			continue
		}
		plan := &Plan{Policy: h.Policy(group.Rules), Purpose: Traps, Parent: group.Runs[0].Number}
		if len(plain) >= trapWitnesses {
			plan.Traps = runner.AllTraps
		}
		return plan
	}
	return nil
}

func (h *History) provenToMindTraps(g *Group) bool {
	plain, trapped := g.byTraps()
	return min(len(plain), len(trapped)) >= trapWitnesses && h.differ(plain, trapped)
}

func (g *Group) byTraps() (plain, trapped []*Run) {
	for _, run := range g.Runs {
		switch {
		case run.Partial || run.Purpose == Longer:
		case run.Traps == runner.NoTraps:
			plain = append(plain, run)
		default:
			trapped = append(trapped, run)
		}
	}
	return plain, trapped
}

// differ reports whether all the plain runs differ from all the trapped ones in
// the same way.
func (h *History) differ(plain, trapped []*Run) bool {
	if len(plain) == 0 || len(trapped) == 0 {
		return false
	}
	endsAsPlain := func(r *Run) bool { return r.Crashed == plain[0].Crashed && r.ExitCode == plain[0].ExitCode }
	endsOtherwise := func(r *Run) bool { return !endsAsPlain(r) }
	if !slices.ContainsFunc(plain, endsOtherwise) && !slices.ContainsFunc(trapped, endsAsPlain) {
		return true
	}
	lost := h.features.count(onlyIn(plain, trapped, func(r *Run) Features { return r.Shown }))
	if h.noisy {
		// A few flaky events would pass the plain test one time in ten.
		all := h.features.count(plain[0].Shown)
		return 2*(lost.Actions+lost.Queries) > all.Actions+all.Queries
	}
	gained := onlyIn(trapped, plain, func(r *Run) Features { return r.Did })
	return lost.Actions+lost.Queries+gained.Len() > 0
}

// onlyIn returns the features that all of these runs have, and none of those.
func onlyIn(these, those []*Run, of func(*Run) Features) Features {
	only := of(these[0])
	for _, run := range these[1:] {
		only = only.Common(of(run))
	}
	for _, run := range those {
		only = only.Without(of(run))
	}
	return only
}

// NeedsTraps reports whether only a run with traps can show the feature: it is
// a block, cpuid or rdtsc.
func (h *History) NeedsTraps(f Feature) bool {
	if q := h.Query(f); q != nil {
		return strings.EqualFold(q.API, "cpuid") || strings.HasPrefix(strings.ToLower(q.API), "rdtsc")
	}
	return h.features.isBlock.Has(f)
}
