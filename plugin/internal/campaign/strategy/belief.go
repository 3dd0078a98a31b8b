package strategy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// A guess is a gate behind which unseen activity may lie.
type guess struct {
	gate
	// weight is its share of the odds, in units of an offer's weight.
	weight float64
	// due says that the search should not end with this guess untested.
	due bool
}

// The shape of a gate, before any run. In the gate models, 98% of hidden
// actions need one or two changes; the long tails are for samples that decide
// on many facts at once.
var (
	// openerOdds[n] is the chance that a gate needs n+1 answers changed.
	openerOdds = []float64{0.62, 0.26, 0.06, 0.03, 0.015, 0.01, 0.005}
	// keeperOdds[n] is the chance that n other answers must stay as they are.
	keeperOdds = []float64{0.42, 0.26, 0.14, 0.08, 0.04, 0.025, 0.015, 0.01, 0.01}
)

const (
	// onwardOdds is the chance that a gate lies on a known path besides that of
	// its queries. This is how partial progress is followed, and two good
	// policies are spliced.
	onwardOdds = 0.5
	// startOdds is the chance that a gate needs the user's policy.
	startOdds = 0.85
	// A run refutes a guess but for these odds, if its trace is partial or the
	// sample is noisy.
	partialOdds = 0.5
	noiseOdds   = 0.05
	// notable is the weight above which an offer must have its run.
	notable = 0.05
)

// A guesser draws gates from the prior, and keeps those that no run has opened.
type guesser struct {
	*blame
	// first draws a gate's first opener, favouring those that are least tried.
	first, further           lottery[*opener]
	keepers                  lottery[place]
	openerCount, keeperCount lottery[int]
	start                    gate
	past                     []pastRun
}

type pastRun struct {
	point
	// survival is the chance that the run missed a gate that it opened.
	survival float64
}

func (s search) guesser(sp *space, rnd *rand.Rand) *guesser {
	g := &guesser{blame: s.blame(sp, rnd)}
	for _, o := range sp.openers {
		g.first.add(o, o.odds*freshness(o))
		g.further.add(o, o.odds*math.Sqrt(o.worth))
	}
	for i, slot := range sp.slots {
		for option := 1; option < len(slot.rules); option++ {
			g.keepers.add(place{i, uint8(option)}, (0.1+slot.weight)*slot.blocks[option]/float64(len(slot.rules)-1))
		}
	}
	for n, chance := range openerOdds {
		g.openerCount.add(n, chance)
	}
	for n, chance := range keeperOdds {
		g.keeperCount.add(n, chance)
	}
	for _, run := range s.h.Runs() {
		g.remember(run)
	}
	return g
}

func freshness(o *opener) float64 { return 1 / float64(1+min(o.tries, 4)) }

func (g *guesser) remember(run *history.Run) {
	if run.Purpose == history.Start && g.start == nil {
		for _, id := range run.Rules {
			g.start = append(g.start, clause{g.byRule[id].slot, 1 << g.byRule[id].option})
		}
	}
	survival := 0.0
	switch {
	case g.h.MindsTraps() && run.Traps != g.h.Traps():
		return
	case run.Error != "" || run.Partial:
		survival = partialOdds
	case g.h.Noisy():
		survival = noiseOdds
	}
	g.past = append(g.past, pastRun{g.pointOf(run.Rules), survival})
}

// guesses returns a sample of the gates that may still hide something.
func (g *guesser) guesses() []guess {
	if g.first.empty() {
		return nil
	}
	wanted := max(2500, 8*len(g.slots))
	var guesses []guess
	var scratch gate
	draws, share := 0, g.rnd.Float64()
	for ; len(guesses) < wanted && draws < 5*wanted; draws++ {
		// Steps of the golden ratio give each opener its share of draws, without luck.
		_, share = math.Modf(share + math.Phi)
		first := g.first.at(share)
		scratch = scratch[:0]
		due, possible := g.draw(&scratch, first)
		if !possible {
			continue
		}
		if survival := g.survival(scratch); survival > 0 {
			guesses = append(guesses, guess{slices.Clone(scratch), survival / freshness(first), due && survival == 1})
		}
	}
	for i := range guesses {
		guesses[i].weight *= g.first.total / float64(draws)
	}
	return guesses
}

// draw makes up a gate that needs the opener.
func (g *guesser) draw(into *gate, first *opener) (due, possible bool) {
	if !g.open(into, first) {
		return false, false
	}
	further := g.openerCount.draw(g.rnd)
	due = first.worth >= strong || further == 0 && first.tries == 0 && first.worth > notable
	for range further {
		o := g.further.draw(g.rnd)
		if !into.has(o.slot) {
			due = due && o.worth >= strong
			if !g.open(into, o) {
				return false, false
			}
		}
	}
	if g.rnd.Float64() < onwardOdds && !g.all.empty() && !into.pass(g.gateOf(g.all.draw(g.rnd)), first.slot) {
		return false, false
	}
	if g.start != nil && g.rnd.Float64() < startOdds && !into.pass(g.start, first.slot) {
		return false, false
	}
	for range g.keeperCount.draw(g.rnd) {
		if at := g.keepers.draw(g.rnd); !into.has(at.slot) {
			harmless := options(g.rnd.Uint64()) &^ (1 << at.option)
			into.and(clause{at.slot, harmless&g.slots[at.slot].all() | normal})
		}
	}
	return due, true
}

// open adds an opener to the gate, and what it takes for its query to be asked.
func (g *guesser) open(into *gate, o *opener) bool {
	allowed := options(1) << o.option
	// Often any of several other answers will do, unless the sample named its own.
	if !o.hinted && g.rnd.IntN(2) == 0 {
		allowed |= options(g.rnd.Uint64()) & g.slots[o.slot].all() &^ normal
	}
	if !into.and(clause{o.slot, allowed}) || !into.pass(g.gateOf(g.pathOf[o.query]), o.slot) {
		return false
	}
	return !o.hinted || into.pass(g.gateOf(g.pathOf[o.hint]), o.slot)
}

// survival returns the chance that the runs so far have left the gate's
// activity unseen.
func (g *guesser) survival(gate gate) float64 {
	const hopeless = 0.01
	survival := 1.0
	for _, run := range g.past {
		if gate.openAt(run.point) {
			if survival *= run.survival; survival < hopeless {
				return 0
			}
		}
	}
	return survival
}

func (g gate) has(slot int) bool {
	return slices.ContainsFunc(g, func(c clause) bool { return c.slot == slot })
}

// pass narrows the gate by another that comes before it, and reports whether it
// can still open. The slot that is being changed is exempt: a new answer builds
// on the one that got this far.
func (g *gate) pass(before gate, changing int) bool {
	for _, c := range before {
		if c.slot != changing && !g.and(c) {
			return false
		}
	}
	return true
}
