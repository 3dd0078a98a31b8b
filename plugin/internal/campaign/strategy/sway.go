package strategy

import (
	"math/bits"
	"slices"
)

// sway returns a factor for each answer's odds of opening a gate, which is 1
// before its slot is tried.
//
// In the gate models, a query that decides anything at all is ten times as likely
// to decide hidden activity too, and about a third of the queries do. The boost
// is less than that, since blame is uncertain. But of such a query's answers, one
// that cuts a known path off opens a gate less than half as often as the others.
func (b *blame) sway() func(place) float64 {
	const boost, usual, cutOdds, draws = 3, 0.35, 0.4, 8
	inert, cuts := slices.Repeat([]float64{1}, len(b.slots)), map[place]float64{}
	for _, p := range b.all.items {
		blamed, cutting := map[int]float64{}, map[place]float64{}
		for range draws {
			for _, c := range b.gateOf(p) {
				blamed[c.slot] += 1.0 / draws
				for rest := b.slots[c.slot].all() &^ c.allowed; c.allowed&normal != 0 && rest != 0; rest &= rest - 1 {
					cutting[place{c.slot, uint8(bits.TrailingZeros64(uint64(rest)))}] += 1.0 / draws
				}
			}
		}
		for slot, share := range blamed {
			inert[slot] *= 1 - share
		}
		for at, share := range cutting {
			cuts[at] += (1 - cuts[at]) * share
		}
	}
	return func(at place) float64 {
		slot := b.slots[at.slot]
		untried := 1 - float64(slot.tried.count())/float64(len(slot.rules)-1)
		deciding := 1 - inert[at.slot]*(1-max(untried, 0)*usual)
		return (1 + boost*deciding) / (1 + boost*usual) * (1 - (1-cutOdds)*cuts[at])
	}
}
