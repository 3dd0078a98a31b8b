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
// actions need one or two changes. Pairs count for more than their share, since
// a campaign lasts as long as its hardest gate. The long tails are for samples
// that decide on many facts at once.
var (
	// openerOdds[n] is the chance that a gate needs n+1 answers changed.
	openerOdds = []float64{0.28, 0.58, 0.075, 0.037, 0.019, 0.006, 0.003}
	// keeperOdds[n] is the chance that n other answers must stay as they are.
	keeperOdds = []float64{0.6, 0.33, 0.035, 0.015, 0.008, 0.005, 0.003, 0.002, 0.002}
)

const (
	// onwardOdds is the chance that a gate lies on a known path besides that of
	// its queries. This is how two good policies are spliced.
	onwardOdds = 0.1
	// progressOdds is the chance that it lies beyond blocks that a rule has
	// reached, and that have led to no query or action yet.
	progressOdds = 0.75
	// reachOdds is the chance that a gate needs the rules that have led to its
	// queries, if rules do nothing without their query.
	reachOdds = 0.8
	// mildOdds is the chance that, of an answer that must stay, only one change
	// does harm.
	mildOdds = 0.7
	// revealedKeeper raises the odds that an answer must stay, for a query that only
	// a rule has brought out. In the gate models, those are seven times as high.
	revealedKeeper = 7
	// trailBoost raises the odds of a strong offer that has yet to take effect, for
	// a query that only a rule has brought out. It must outweigh all that could be
	// tried in the place of the rules that lead there, if rules need their query.
	trailBoost = 3
	// For each manySlots queries, a gate draws more answers that must stay.
	manySlots = 32
	// anyOdds is the chance that other answers would open a gate as well.
	anyOdds = 0.7
	// nearOdds is the chance that a gate's next opener is within nearBy offers
	// of its first: facts that are weighed together are gathered together.
	nearOdds, nearBy = 0.3, 8
	// courseOdds is the chance that a rule which stalls or crashes the sample
	// does so before it gets to a gate.
	courseOdds = 0.9
	// startOdds is the chance that a gate needs the user's policy.
	startOdds = 0.85
	// A run refutes a guess but for these odds, if its trace is partial, it was
	// cut short, or the sample is noisy.
	partialOdds  = 0.5
	cutShortOdds = 0.2
	noiseOdds    = 0.05
	// notable is the weight above which an offer must have its run.
	notable = 0.05
)

// A guesser draws gates from the prior, and keeps those that no run has opened.
type guesser struct {
	*blame
	// first draws a gate's only opener, favouring those that are least tried,
	// and further draws those of a gate that has several.
	first, further           lottery[*opener]
	keepers                  lottery[place]
	openerCount, keeperCount lottery[int]
	// mass is the sum of all openers' odds.
	mass float64
	// strict is how surely a rule does nothing unless its query is made.
	strict float64
	start  gate
	past   []pastRun
}

type pastRun struct {
	point
	// survival is the chance that the run missed a gate that it opened.
	survival float64
}

func (s search) guesser(sp *space, rnd *rand.Rand) *guesser {
	g := &guesser{blame: s.blame(sp, rnd), strict: s.h.Strictness()}
	sway := g.sway()
	ordinary := s.h.Ordinary()
	for _, o := range sp.openers {
		o.odds *= sway(o.place)
		if o.worth >= strong && !sp.slots[o.slot].tried.has(o.option) && !ordinary.Has(o.query) {
			o.odds *= 1 + trailBoost*g.strict*g.strict
		}
		g.mass += o.odds
		g.first.add(o, o.odds*freshness(o))
		g.further.add(o, o.odds*math.Sqrt(o.worth)*earliness(o))
	}
	for i, slot := range sp.slots {
		odds := 1.0
		if len(slot.events) > 0 && !ordinary.Has(s.h.Name(slot.events[0])) {
			odds = revealedKeeper
		}
		for option := 1; option < len(slot.rules); option++ {
			g.keepers.add(place{i, uint8(option)}, odds*slot.blocks[option]/float64(len(slot.rules)-1))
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

// earliness favours a sample's first queries for gates with several openers. Its
// checks come first, and later queries are mostly the payload's own work.
func earliness(o *opener) float64 {
	const least, halfway = 0.3, 10
	if o.hinted {
		return 1
	}
	return least + (1-least)/(1+math.Pow(float64(o.rank)/halfway, 3))
}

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
	case g.h.CutShort(run):
		survival = cutShortOdds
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
	wanted := g.sampleSize()
	guesses := make([]guess, 0, wanted)
	// The gates share one array, to spare the allocator.
	clauses := make(gate, 0, 4*wanted)
	var scratch gate
	draws, share := 0, g.rnd.Float64()
	for ; len(guesses) < wanted && draws < 5*wanted; draws++ {
		// Steps of the golden ratio give each opener its share of draws, without luck.
		_, share = math.Modf(share + math.Phi)
		further, beyond := g.openerCount.draw(g.rnd), (*path)(nil)
		if !g.progress.empty() && g.rnd.Float64() < progressOdds {
			// A sample whose blocks showed one step will show the next, so one is enough.
			further, beyond = 0, g.progress.draw(g.rnd)
		}
		first, weight := g.further.at(share), g.mass
		if further == 0 {
			first = g.first.at(share)
			weight = g.first.total / freshness(first)
		}
		scratch = scratch[:0]
		due, possible := g.draw(&scratch, first, further, beyond)
		if !possible {
			continue
		}
		if survival := g.survival(scratch); survival > 0 {
			clauses = append(clauses, scratch...)
			guesses = append(guesses, guess{clauses[len(clauses)-len(scratch):], survival * weight, due && survival == 1})
		}
	}
	for i := range guesses {
		guesses[i].weight /= float64(draws)
	}
	return guesses
}

// sampleSize returns how many guesses to climb on. Unless each pair of likely
// openers has several, the climb follows the luck of the draw. Past some dozens
// of slots there is no time for that, and each slot gets its few.
func (g *guesser) sampleSize() int {
	const least, most, perPair, perSlot, effort = 2500, 10000, 16, 8, 500000
	forPairs := min(int(perPair*g.mass*g.mass), most, effort/len(g.slots))
	return max(least, forPairs, perSlot*len(g.slots))
}

// draw makes up a gate that needs the opener, and that many further ones. It
// lies beyond the path, if there is one.
func (g *guesser) draw(into *gate, first *opener, further int, beyond *path) (due, possible bool) {
	reach := g.rnd.Float64() < reachOdds*g.strict
	if !g.open(into, first, reach) {
		return false, false
	}
	due = first.worth >= strong || further == 0 && first.tries == 0 && first.worth > notable
	for range further {
		o := g.companion(first)
		if !into.has(o.slot) {
			due = due && o.worth >= strong
			if !g.open(into, o, reach) {
				return false, false
			}
		}
	}
	if g.rnd.Float64() < onwardOdds && !g.all.empty() && !into.pass(g.gateOf(g.all.draw(g.rnd)), first.slot) {
		return false, false
	}
	for ; beyond != nil; beyond = beyond.behind {
		if !into.pass(g.gateOf(beyond), first.slot) {
			return false, false
		}
		due = due || first.worth > notable
	}
	if g.start != nil && g.rnd.Float64() < startOdds && !into.pass(g.start, first.slot) {
		return false, false
	}
	if stalled := g.whole &^ g.onCourse.runs; stalled != 0 && g.rnd.Float64() < courseOdds {
		for _, c := range g.gateOf(&g.onCourse) {
			if !into.has(c.slot) {
				into.and(c)
			}
		}
	}
	g.heedBlacklists(into)
	keepers := 0
	for range min(1+len(g.slots)/manySlots, 4) {
		keepers += g.keeperCount.draw(g.rnd)
	}
	for range keepers {
		if at := g.keepers.draw(g.rnd); !into.has(at.slot) {
			harmless := ^(options(1) << at.option)
			if g.rnd.Float64() >= mildOdds {
				harmless &= options(g.rnd.Uint64())
			}
			into.and(clause{at.slot, harmless&g.slots[at.slot].all() | normal})
		}
	}
	return due, true
}

// companion draws another opener for the same gate.
func (g *guesser) companion(first *opener) *opener {
	if g.rnd.Float64() < nearOdds {
		near := g.openers[min(max(first.index+g.rnd.IntN(2*nearBy+1)-nearBy, 0), len(g.openers)-1)]
		if g.rnd.Float64() < near.worth {
			return near
		}
	}
	return g.further.draw(g.rnd)
}

// open adds an opener to the gate. As far as rules are strict, it bars those
// that cut its query off and, with reach, demands those that have led to it.
func (g *guesser) open(into *gate, o *opener, reach bool) bool {
	allowed := options(1) << o.option
	// A sample that has named the answer that it wants will take no other.
	if slot := g.slots[o.slot]; !o.hinted && g.rnd.Float64() < anyOdds {
		allowed |= options(g.rnd.Uint64()) & slot.all() &^ normal &^ slot.hinted &^ slot.opposite(o.Rule.Op)
	}
	if !into.and(clause{o.slot, allowed}) {
		return false
	}
	heed := g.rnd.Float64() < g.strict
	for _, c := range g.gateOf(g.pathOf[o.query]) {
		cuts := heed && c.allowed&normal != 0
		if c.slot != o.slot && (reach || cuts) && !into.and(c) {
			return false
		}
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
