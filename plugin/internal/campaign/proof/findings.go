package proof

import (
	"cmp"
	"slices"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
)

// Findings returns the claims that are worth an analyst's attention, one for
// each kind and policy: the confirmed first, stumbles last, and else in order of
// discovery.
func (c *Case) Findings() []*Claim {
	var findings []*Claim
	for _, claim := range c.Claims {
		claim = cmp.Or(claim.standby, claim)
		// That activity vanished under a pile of rules says nothing yet.
		if claim.Evasion && !claim.Minimal || !claim.Confirmed && (c.Settled(claim) || c.Doubtful(claim)) {
			continue
		}
		i := slices.IndexFunc(findings, func(other *Claim) bool {
			return other.Evasion == claim.Evasion && slices.Equal(other.Rules, claim.Rules)
		})
		if i < 0 {
			finding := *claim
			finding.Actions = slices.Clone(claim.Actions)
			findings = append(findings, &finding)
			continue
		}
		findings[i].Actions.Merge(claim.Actions)
		// If a rule is needed for any of the actions, it is needed for the finding.
		findings[i].Minimal = findings[i].Minimal || claim.Minimal
		findings[i].Stumble = findings[i].Stumble && claim.Stumble
		if claim.First.Number < findings[i].First.Number {
			findings[i].First = claim.First
		}
	}
	slices.SortStableFunc(findings, func(a, b *Claim) int {
		return cmp.Or(compareBool(a.Stumble, b.Stumble), compareBool(b.Confirmed, a.Confirmed), compareBool(a.Evasion, b.Evasion),
			a.First.Number-b.First.Number)
	})
	return findings
}

// stumbles reports whether the sample only trips over the claim's rules: one takes
// away a place where the baseline acts, so it makes a folder, or does the same
// elsewhere.
func (c *Case) stumbles(claim *Claim) bool {
	ordinary := c.h.Actions(c.h.Ordinary(), c.h.Controls())
	for f := range claim.Actions.All() {
		action := c.h.Action(f)
		same := func(a feedback.Action) bool { return a.Effect == action.Effect && a.Site == action.Site }
		if action.Effect != catalog.FolderCreate && !slices.ContainsFunc(ordinary, same) {
			return false
		}
	}
	return slices.ContainsFunc(c.h.Policy(claim.Rules).Rules, func(rule policy.Rule) bool {
		return (rule.Op == policy.Fail || rule.Op == policy.Retarget) &&
			slices.ContainsFunc(ordinary, func(a feedback.Action) bool { return history.Within(a.Target, rule.Subject) })
	})
}
