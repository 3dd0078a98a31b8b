package campaign

import (
	"fmt"
	"slices"
	"time"

	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/proof"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

const nothingLeft = "nothing was left to try"

// next returns the run to make now. With none, it leaves the reason in c.stopped.
func (c *campaign) next() *history.Plan {
	left := c.runsLeft()
	if left <= 0 {
		return nil
	}
	c.stopped = nothingLeft
	if len(c.history.Controls()) == 0 {
		// All else waits for the baseline, which also fixes the guest.
		if len(c.history.ForeseeRules(nil).Pending) > 0 {
			return nil
		}
		if c.SearchOnly {
			return &history.Plan{Purpose: history.Baseline, Traps: runner.AllTraps}
		}
		return &history.Plan{Purpose: history.Baseline, Full: true}
	}
	if len(c.Start.Rules) > 0 && !c.tried(history.Start) {
		return &history.Plan{Policy: c.Start, Purpose: history.Start, Traps: c.history.Traps()}
	}
	if c.SearchOnly {
		return c.search()
	}
	// The second baseline tells noise and a sample that minds traps, and gives
	// the baseline's blocks. A tiny budget is better spent on a look around.
	const tiny = 3
	if c.Budget.Runs > tiny && c.history.Traps() == runner.AllTraps && !c.trappedBaseline() {
		return &history.Plan{Purpose: history.Baseline, Traps: runner.AllTraps}
	}
	if plan := c.history.TrapCheck(); plan != nil {
		return plan
	}
	return c.share(left)
}

// share divides the runs that are left between searching and proving.
func (c *campaign) share(left int) *history.Plan {
	claims := proof.Assess(c.history, c.Sample.Name)
	revealed := func() *history.Plan { return claims.Next(false, left) }
	evasions := func() *history.Plan { return claims.Next(true, left) }
	searched := c.history.Count(history.Search, history.Perturb)
	proved := c.history.Count(history.Minimise, history.Confirm)

	// Proof waits while the search is on a trail, since the end of the trail
	// tells most about the rules. Nor may a host of claims starve the search.
	const headStart, ratio, firstLook = 8, 2, 8
	var turns []func() *history.Plan
	switch {
	case searched < min((len(c.history.Runs())+left)/5, firstLook):
		// The first runs' side effects must not take up the budget, while the
		// rules that those runs never got to are untried.
		turns = append(turns, c.search, revealed, evasions)
	case left <= claims.Reserve() && ratio*searched >= min(proved, left):
		turns = append(turns, revealed, evasions, c.search)
	case c.onTrail() || proved > headStart+ratio*searched:
		turns = append(turns, c.search, revealed, evasions)
	case proved > searched:
		turns = append(turns, revealed, c.search, evasions)
	default:
		turns = append(turns, revealed, evasions, c.search)
	}
	for _, turn := range append(turns, c.lookWithoutTraps) {
		if plan := turn(); plan != nil {
			return plan
		}
	}
	return nil
}

func (c *campaign) search() *history.Plan {
	plan := c.strategy.Next()
	if plan != nil && c.Budget.Epochs > 0 && plan.Epoch > c.Budget.Epochs {
		c.stopped = fmt.Sprintf("its budget of %s was spent", plural(c.Budget.Epochs, "epoch"))
		return nil
	}
	return plan
}

// onTrail reports whether the search's latest run brought new coverage.
func (c *campaign) onTrail() bool {
	for _, run := range slices.Backward(c.history.Evidence()) {
		if run.Purpose == history.Search || run.Purpose == history.Perturb {
			return run.Novel()
		}
	}
	return true
}

// lookWithoutTraps spends one run on the path that went furthest, in case the
// sample checks its own code only there.
func (c *campaign) lookWithoutTraps() *history.Plan {
	if c.history.Traps() == runner.NoTraps || c.history.Count(history.Traps) > 0 {
		return nil
	}
	var best *history.Group
	furthest := 0
	ordinary := c.history.Ordinary()
	for _, group := range c.history.Groups() {
		if score := c.history.Counts(group.Runs[0].Shown.Without(ordinary)).Score(); score > furthest {
			best, furthest = group, score
		}
	}
	if best == nil || best.Runs[0].Did.Without(ordinary).Len() > 0 {
		return nil // confirming those actions was such a look
	}
	return &history.Plan{Policy: c.history.Policy(best.Rules), Purpose: history.Traps, Parent: best.Runs[0].Number}
}

// tried reports whether a run for the purpose has a trace, may get one, or was
// lost twice.
func (c *campaign) tried(purpose history.Purpose) bool {
	return c.history.Count(purpose) >= 2 || slices.ContainsFunc(c.history.Runs(), func(r *history.Run) bool {
		return r.Purpose == purpose && r.Error == ""
	})
}

func (c *campaign) trappedBaseline() bool {
	return slices.ContainsFunc(c.history.Runs(), func(r *history.Run) bool {
		return r.Purpose == history.Baseline && r.Traps == runner.AllTraps && r.Error == ""
	})
}

// runsLeft returns how many more runs the budget has room for, going by the
// runs' pace so far. With none, it leaves the reason in c.stopped.
func (c *campaign) runsLeft() int {
	runs := c.history.Runs()
	left := c.Budget.Runs - len(runs)
	c.stopped = fmt.Sprintf("its budget of %s was spent", plural(c.Budget.Runs, "run"))
	if c.Budget.Time == 0 || left <= 0 || len(runs) == 0 {
		return left
	}
	remaining := c.Budget.Time - time.Since(c.began)
	if remaining <= 0 {
		c.stopped = fmt.Sprintf("its time of %s was up", c.Budget.Time)
		return 0
	}
	var took time.Duration
	for _, run := range c.history.Evidence() {
		took += run.Took
	}
	if took == 0 {
		return left
	}
	pace := float64(took) / float64(len(c.history.Evidence())*c.Jobs)
	return int(min(float64(left), float64(remaining)/pace+1))
}

// epoch returns the number of the latest epoch, which is 0 before the search.
func (c *campaign) epoch() int {
	if runs := c.history.Runs(); len(runs) > 0 {
		return runs[len(runs)-1].Epoch
	}
	return 0
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
