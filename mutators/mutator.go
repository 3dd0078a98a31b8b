// Package mutators is the contract between the search and the sources of its
// rules, be they built in or outside programs.
package mutators

import (
	"context"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// A Mutator knows other ways in which a query could be answered.
type Mutator interface {
	// Offer returns rules that answer q, likeliest to matter first. It is asked
	// again when q gains hints or items, and gives equal offers for equal queries.
	Offer(ctx context.Context, q policy.Query) ([]Offer, error)
}

// An Offer is a rule worth trying.
type Offer struct {
	Rule policy.Rule `json:"rule"`
	// Weight, above 0 and up to 1, is how promising the rule is. The opposite of
	// a yes-or-no answer, or a value that the sample was seen to want, has 1; a
	// common value about 0.3; a blind guess 0.05 or less.
	Weight float64 `json:"weight"`
}
