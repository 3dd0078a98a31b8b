package bench

import (
	"maps"
	"math"
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/strategy"
	"github.com/cape-multipath/multipath/plugin/internal/runner/gates"
)

const (
	// shrinkage is the number of average sites that each count starts with, so
	// that an API seen a few times stays near the average.
	shrinkage = 10
	// No prior may rule a gate out, or crowd the others out: the models know
	// only the gates that PFuzzer could open.
	minOdds, maxOdds = 0.15, 4
)

type tally struct{ sites, opens, blocks float64 }

func (t *tally) add(other tally) {
	t.sites, t.opens, t.blocks = t.sites+other.sites, t.opens+other.opens, t.blocks+other.blocks
}

// Fit counts how often each operator on each API opens or blocks hidden actions.
func Fit(models []*gates.Model) strategy.Priors {
	tallies := map[string]*tally{}
	var all tally
	for _, model := range models {
		for _, query := range model.Steps {
			for _, op := range query.Ops {
				key, effect := strategy.PriorKey(query.API(), op), effectOf(model, query.Site, op)
				if tallies[key] == nil {
					tallies[key] = &tally{}
				}
				tallies[key].add(effect)
				all.add(effect)
			}
		}
	}
	priors := strategy.Priors{}
	for _, key := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[key]
		priors[key] = strategy.Prior{
			Opens:  relative(t.opens, t.sites, all.opens/all.sites),
			Blocks: relative(t.blocks, t.sites, all.blocks/all.sites),
		}
	}
	return priors
}

// effectOf counts a site once, however many actions depend on it.
func effectOf(model *gates.Model, site string, op policy.Op) tally {
	effect := tally{sites: 1}
	for _, step := range model.Steps {
		allowed, needed := step.Needs[site]
		switch {
		case !needed || !step.Hidden():
		case !slices.Contains(allowed, gates.Normal) && slices.Contains(allowed, op):
			// Where several operators open a gate, they share the credit.
			effect.opens = max(effect.opens, 1/float64(len(allowed)))
		case slices.Contains(allowed, gates.Normal) && !slices.Contains(allowed, op):
			effect.blocks = 1
		}
	}
	return effect
}

func relative(count, sites, average float64) float64 {
	if average == 0 {
		return 1
	}
	odds := (count/average + shrinkage) / (sites + shrinkage)
	return math.Round(100*min(max(odds, minOdds), maxOdds)) / 100
}
