package strategy

import (
	"slices"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// retry follows a search run that stalled, crashed or misled a system library
// with the rules that it never got to, and no others but those that lead to
// their queries. Where several rules can each stop a sample, blame alone would
// take many runs to find a way past them all.
func (s adaptive) retry() *history.Plan {
	var last *history.Run
	for _, run := range s.h.Runs() {
		if run.Purpose == history.Search {
			last = run
		}
	}
	if last == nil || !s.h.CutShort(last) && !s.misledLibrary(last) {
		return nil
	}
	unreached := last.Rules
	for _, run := range s.h.Evidence() {
		unreached = unreached.Without(run.Applied)
	}
	for _, group := range s.smallestGroups() {
		p, queries := s.h.Policy(group.Rules), s.offers.in(group.Runs[0])
		for _, rule := range s.h.Policy(unreached).Rules {
			if slices.ContainsFunc(queries, func(a *asked) bool { return answers(rule, a) }) {
				p = withRule(p, rule)
			}
		}
		if len(p.Rules) > len(group.Rules) && !s.foreseen(p) {
			return s.plan(p, group.Runs[0].Number)
		}
	}
	return nil
}

// misledLibrary reports whether a rule changed what a library asks for its own
// purposes. That mostly makes it fail the sample's call. The parent's rules do not
// count, or each retry would call for another.
func (s adaptive) misledLibrary(run *history.Run) bool {
	fresh := run.Applied.Without(s.h.Runs()[max(run.Parent, 1)-1].Applied)
	rules := slices.DeleteFunc(s.h.Policy(fresh).Rules, history.IsLaunch)
	return slices.ContainsFunc(s.offers.in(run), func(a *asked) bool {
		return a.Indirect && slices.ContainsFunc(rules, func(rule policy.Rule) bool { return rule.Matches(a.Query) })
	})
}

func answers(rule policy.Rule, a *asked) bool { return !a.Indirect && rule.Matches(a.Query) }

// secondLook repeats a search run that has had no repeat, once all else is
// tried. A sample that does not do the same in every run may have left out the
// very step that the policy opens.
func (s adaptive) secondLook() *history.Plan {
	if !s.h.Noisy() {
		return nil
	}
	for _, group := range s.h.Groups() {
		run, p := group.Runs[0], s.h.Policy(group.Rules)
		if outlook := s.h.Foresee(p); run.Purpose == history.Search && len(outlook.Runs) == 1 && len(outlook.Pending) == 0 {
			return s.plan(p, run.Number)
		}
	}
	return nil
}
