package strategy

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A climber looks for the point that opens the greatest weight of guesses.
type climber struct {
	guesses []guess
	// demands has the clauses on each slot.
	demands [][]demand
	// unmet counts each guess's clauses that fail at the current point.
	unmet []int
	at    point
}

type demand struct {
	guess   int
	allowed options
}

// ruleCost is the share of the total weight that a rule must gain to be worth
// having: each one makes minimising dearer, and may crash the sample. It stays
// well below an average slot's share, or among very many no rule would be worth it.
func ruleCost(slots int) float64 { return min(0.001, 0.25/float64(slots)) }

// leniencies are what a guess counts for, per unmet clause, in each sweep. The
// early ones let two slots change for a guess that needs both.
var leniencies = []float64{0.3, 0.1, 0, 0}

// bestPoint returns the best of a few climbs, or nil if it opens nothing.
func bestPoint(rnd *rand.Rand, slots int, guesses []guess) (best point) {
	gain := 0.0
	c := climber{guesses: guesses, demands: make([][]demand, slots), unmet: make([]int, len(guesses)), at: make(point, slots)}
	counts, total := make([]int, slots), 0.0
	for _, g := range guesses {
		total += g.weight
		for _, clause := range g.gate {
			counts[clause.slot]++
		}
	}
	for slot, count := range counts {
		c.demands[slot] = make([]demand, 0, count)
	}
	for i, g := range guesses {
		for _, clause := range g.gate {
			c.demands[clause.slot] = append(c.demands[clause.slot], demand{i, clause.allowed})
		}
	}
	const climbs = 3
	for climb := range climbs {
		c.reset(guesses[rnd.IntN(len(guesses))].gate)
		for _, leniency := range leniencies[climb:] {
			for _, slot := range rnd.Perm(slots) {
				c.improve(slot, leniency, total*ruleCost(slots))
			}
		}
		if opened := c.opened(); opened > gain {
			best, gain = slices.Clone(c.at), opened
		}
	}
	return best
}

// reset moves to the nearest point at which the gate is open.
func (c *climber) reset(start gate) {
	clear(c.at)
	for _, clause := range start {
		c.at[clause.slot] = uint8(bits.TrailingZeros64(uint64(clause.allowed)))
	}
	for i, g := range c.guesses {
		c.unmet[i] = 0
		for _, clause := range g.gate {
			if !clause.allowed.has(c.at[clause.slot]) {
				c.unmet[i]++
			}
		}
	}
}

// improve gives the slot its best option, with the others as they are.
func (c *climber) improve(slot int, leniency, cost float64) {
	var gains [64]float64
	current := c.at[slot]
	credit := [...]float64{1, leniency, leniency * leniency}
	for _, d := range c.demands[slot] {
		others := c.unmet[d.guess]
		if !d.allowed.has(current) {
			others--
		}
		if others >= len(credit) || credit[others] == 0 {
			continue
		}
		for rest := uint64(d.allowed); rest != 0; rest &= rest - 1 {
			gains[bits.TrailingZeros64(rest)] += c.guesses[d.guess].weight * credit[others]
		}
	}
	gains[0] += cost
	best := uint8(slices.Index(gains[:], slices.Max(gains[:])))
	if best == current {
		return
	}
	c.at[slot] = best
	for _, d := range c.demands[slot] {
		switch was, is := d.allowed.has(current), d.allowed.has(best); {
		case was && !is:
			c.unmet[d.guess]++
		case is && !was:
			c.unmet[d.guess]--
		}
	}
}

func (c *climber) opened() float64 {
	total := 0.0
	for i, g := range c.guesses {
		if c.unmet[i] == 0 {
			total += g.weight
		}
	}
	return total
}
