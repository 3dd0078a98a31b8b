package strategy

import (
	"math/rand/v2"
	"sort"
)

// A lottery draws items with odds in proportion to their weights.
type lottery[T any] struct {
	items []T
	// upTo has, for each item, the sum of the weights up to its own.
	upTo  []float64
	total float64
}

func (l *lottery[T]) add(item T, weight float64) {
	if weight > 0 {
		l.total += weight
		l.items, l.upTo = append(l.items, item), append(l.upTo, l.total)
	}
}

func (l *lottery[T]) empty() bool { return len(l.items) == 0 }

func (l *lottery[T]) draw(rnd *rand.Rand) T { return l.at(rnd.Float64()) }

// at returns the item at that share, from 0 to 1, of the total weight.
func (l *lottery[T]) at(share float64) T {
	mark := share * l.total
	return l.items[sort.Search(len(l.upTo)-1, func(i int) bool { return l.upTo[i] >= mark })]
}
