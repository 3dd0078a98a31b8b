package strategy

import (
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// maxChanged is how many things a chosen policy may change. The hook layer takes
// four times as many, but each file or key that it forges delays the sample's start.
const maxChanged = 1024

// bounded keeps the policies of a strategy to what a guest can enforce.
type bounded struct {
	Strategy
	search
}

// Next drops the longest edits first. Of equal ones it drops any, so that each has its turn.
func (s bounded) Next() *history.Plan {
	plan := s.Strategy.Next()
	if plan == nil {
		return nil
	}
	rules := plan.Policy.Rules
	order := s.rand().Perm(len(rules))
	slices.SortStableFunc(order, func(a, b int) int { return changed(rules[a]) - changed(rules[b]) })
	room := maxChanged
	order = slices.DeleteFunc(order, func(i int) bool {
		room -= changed(rules[i])
		return room < 0
	})
	slices.Sort(order)
	plan.Policy.Rules = nil
	for _, i := range order {
		plan.Policy.Rules = append(plan.Policy.Rules, rules[i])
	}
	return plan
}

func changed(rule policy.Rule) int { return max(len(rule.Add)+len(rule.Remove), 1) }
