package proof

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// Next returns the run that best advances the claims of one kind, or nil if
// they need none but those under way. The budget has room for left more.
func (c *Case) Next(evasions bool, left int) *history.Plan {
	for _, claim := range c.open(evasions) {
		if plan := c.control(); plan != nil && (c.h.Noisy() || claim.Minimal || left <= c.toConfirm(claim)) {
			return plan
		}
		if plan := c.advance(claim, left); plan != nil {
			return plan
		}
	}
	return nil
}

// open returns the claims of a kind that want more runs. Those on rules for
// which something is already confirmed can wait: they would add an action to a
// finding, where the others would add a finding.
func (c *Case) open(evasions bool) []*Claim {
	var open, stragglers []*Claim
	for _, claim := range c.Claims {
		switch {
		case claim.Evasion != evasions || claim.Confirmed && claim.Minimal && claim.Full != nil:
		case !claim.Confirmed && c.Settled(claim):
			stragglers = append(stragglers, claim)
		default:
			open = append(open, claim)
		}
	}
	return append(open, stragglers...)
}

// Settled reports whether a claim of this kind and on these rules is confirmed.
func (c *Case) Settled(claim *Claim) bool {
	return slices.ContainsFunc(c.Claims, func(other *Claim) bool {
		return other.Confirmed && other.Evasion == claim.Evasion && slices.Equal(other.Rules, claim.Rules)
	})
}

// Doubtful reports whether the claim is as likely to be noise as not.
func (c *Case) Doubtful(claim *Claim) bool {
	if claim.Evasion {
		return c.h.Noisy() && len(claim.Runs) < 2
	}
	return c.h.Noisy() && claim.witnesses < 2
}

func (c *Case) advance(claim *Claim, left int) *history.Plan {
	if c.Doubtful(claim) {
		if len(claim.outlook.Pending) > 0 {
			return nil
		}
		return c.repeat(claim)
	}
	// With the budget nearly gone, a confirmed finding is worth more than a minimal one.
	hurry := !claim.Confirmed && !claim.Evasion && left <= c.toConfirm(claim)
	if !hurry {
		for _, simplify := range []func(*Claim) (*history.Plan, bool){c.pin, c.minimise, c.merge, c.widen} {
			if plan, busy := simplify(claim); plan != nil || busy {
				return plan
			}
		}
	}
	// A shorter rule is a nicety, so it gets only runs that no claim needs.
	if !claim.Evasion && left > 2*c.Reserve() {
		if plan, busy := c.shorten(claim); plan != nil || busy {
			return plan
		}
	}
	return c.repeat(claim)
}

// repeat returns another run of the claim's policy. It has no traps, as a replay
// has none, and the last one is fully processed.
func (c *Case) repeat(claim *Claim) *history.Plan {
	outlook := claim.outlook
	wanted := c.lead - claim.lead - len(outlook.Pending)
	full := claim.Full != nil || slices.ContainsFunc(outlook.Pending, func(r *history.Run) bool { return r.Full })
	// An action that shows two times in three would neither gain nor lose its lead.
	if wanted <= 0 && full || outlook.Hopeless() || len(outlook.Runs) >= 3*c.lead {
		return nil
	}
	return &history.Plan{
		Policy: c.h.Policy(claim.Rules), Purpose: history.Confirm, Traps: runner.NoTraps,
		Full: wanted <= 1 && !full, Parent: claim.Runs[0].Number,
	}
}

// control returns a run without rules, if the claims need another.
func (c *Case) control() *history.Plan {
	outlook := c.foresee(nil)
	isLonger := func(r *history.Run) bool { return r.Purpose == history.Longer }
	switch {
	case outlook.Hopeless() || len(outlook.Runs) >= 2*c.controls:
		return nil
	case c.lacksLonger() && !slices.ContainsFunc(outlook.Pending, isLonger) && c.h.Count(history.Longer) < 2:
		return &history.Plan{Purpose: history.Longer}
	case c.missingControls() > len(outlook.Pending):
		return &history.Plan{Purpose: history.Baseline}
	}
	return nil
}

// missingControls leaves partial runs out, since they prove no absence.
func (c *Case) missingControls() int {
	missing := c.controls
	for _, run := range c.h.Controls() {
		if !run.Partial {
			missing--
		}
	}
	return missing
}

// lacksLonger reports whether the baseline was cut short, so that what a policy
// reveals might only have come sooner.
func (c *Case) lacksLonger() bool {
	controls := c.h.Controls()
	return slices.ContainsFunc(controls, func(r *history.Run) bool { return r.TimedOut }) &&
		!slices.ContainsFunc(controls, func(r *history.Run) bool { return r.Purpose == history.Longer })
}

func (c *Case) toConfirm(claim *Claim) int {
	return max(c.lead-claim.lead, 0) + max(c.missingControls(), 0)
}

// Reserve estimates the runs that it will take to prove all claims.
func (c *Case) Reserve() int {
	runs := 0
	counted := map[string]bool{}
	for _, claim := range slices.Concat(c.open(false), c.open(true)) {
		key := fmt.Sprint(claim.Evasion, claim.Rules)
		if counted[key] {
			continue
		}
		counted[key] = true
		runs += max(c.lead-claim.lead, 1)
		if !claim.Minimal {
			// Two needed rules are usual, and each takes a bisection.
			runs += min(2*bits.Len(uint(len(claim.Rules))), len(claim.Rules)) + 2*c.removals
		}
	}
	if runs > 0 {
		runs += max(c.missingControls(), 0)
	}
	return runs
}
