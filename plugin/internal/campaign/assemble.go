package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/operators"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/history"
	"github.com/cape-multipath/multipath/plugin/internal/campaign/proof"
)

// result puts together what is known. It shares nothing that will change.
func (c *campaign) result() *Result {
	h := c.history
	claims := proof.Assess(h, c.Sample.Name)
	r := &Result{
		Format: ResultFormat, Sample: c.Sample, Stopped: c.stopped, Strategy: c.Strategy, Seed: c.Seed,
		Epochs: c.epoch(), Baseline: c.baseline(), Findings: []Finding{}, Trials: c.trials(),
		Unstable: h.Actions(claims.Unstable, h.Evidence()),
	}
	r.Runs = len(r.Trials)
	evidence := feedback.Evidence{Baseline: r.Baseline.Actions, Doubts: c.doubts()}
	for _, claim := range claims.Findings() {
		finding := c.finding(claim, r.Baseline)
		finding.PolicyFile = fmt.Sprintf("policies/%d.json", len(r.Findings)+1)
		r.Findings = append(r.Findings, finding)
		switch {
		// A stumble was not hidden, unless it ends in a new kind of behaviour.
		case claim.Evasion, claim.Stumble && len(finding.Behaviours) == 0:
		case claim.Confirmed:
			evidence.Revealed = append(evidence.Revealed, finding.Actions...)
		default:
			evidence.Doubts = append(evidence.Doubts, "new activity was seen, and more runs are needed to confirm it")
		}
	}
	r.Verdict, r.Reason = feedback.Judge(evidence)
	r.Notes = c.notes()
	return r
}

func (c *campaign) baseline() Baseline {
	b := Baseline{
		Queries: append([]feedback.Query{}, c.record.queries...),
		Actions: c.history.Actions(c.history.Ordinary(), c.history.Controls()),
	}
	b.Behaviours, b.Indicators = feedback.Behaviours(b.Actions), feedback.Indicators(b.Actions, policy.Policy{})
	if controls := c.history.Controls(); len(controls) > 0 {
		b.Task = controls[0].Task
	}
	return b
}

func (c *campaign) finding(claim *proof.Claim, baseline Baseline) Finding {
	f := Finding{
		Kind: Revealed, Confirmed: claim.Confirmed, Minimal: claim.Minimal, FirstRun: claim.First.Number,
		Policy: c.history.Policy(claim.Rules), Rules: c.words(claim.Rules),
	}
	for _, rule := range f.Policy.Rules {
		if advice := operators.Advice(rule); advice != "" && !slices.Contains(f.Advice, advice) {
			f.Advice = append(f.Advice, advice)
		}
	}
	if claim.Full != nil {
		f.Task = subtractTask(claim.Full.Task, baseline.Task)
	}
	if claim.Evasion {
		f.Kind, f.Actions = Evasion, c.history.Actions(claim.Actions, c.history.Controls())
		f.Behaviours, f.Indicators = feedback.Behaviours(f.Actions), feedback.Indicators(f.Actions, f.Policy)
		f.Summary = fmt.Sprintf("no longer %s when %s", feedback.Describe(f.Actions), conjoin(f.Rules))
		return f
	}
	f.Actions = c.history.Actions(claim.Actions, slices.Concat(claim.Runs, c.history.Evidence()))
	f.Behaviours = subtract(feedback.Behaviours(f.Actions), baseline.Behaviours)
	f.Indicators = subtract(feedback.Indicators(f.Actions, f.Policy), baseline.Indicators)
	when := "when"
	if claim.Minimal {
		when = "only when"
	}
	f.Summary = fmt.Sprintf("%s %s %s", feedback.Describe(f.Actions), when, conjoin(f.Rules))
	return f
}

func (c *campaign) trials() []TrialSummary {
	trials := []TrialSummary{}
	for _, run := range c.history.Runs() {
		if !run.Ended {
			continue
		}
		trial := TrialSummary{
			Run: run.Number, Epoch: run.Epoch, Parent: run.Parent, Purpose: string(run.Purpose),
			Rules: c.words(run.Rules), Took: run.Took, Error: run.Error, New: run.New, Total: run.Total,
		}
		if run.Error == "" {
			trial.Unused = c.words(run.Rules.Without(run.Applied))
		} else if len(trials) > 0 {
			trial.Total = trials[len(trials)-1].Total
		}
		if run.Task != nil {
			trial.TaskID = run.Task.ID
		}
		trials = append(trials, trial)
	}
	return trials
}

func (c *campaign) words(rules history.Rules) []string {
	var words []string
	for _, id := range rules {
		words = append(words, c.history.Rule(id).String())
	}
	return words
}

// conjoin joins clauses as a sentence does. Past a few, it counts them.
func conjoin(clauses []string) string {
	const most = 6
	last := len(clauses) - 1
	switch {
	case last == 0:
		return clauses[0]
	case last >= most:
		return fmt.Sprintf("%s and %d other rules hold", strings.Join(clauses[:most-1], ", "), len(clauses)-most+1)
	}
	return strings.Join(clauses[:last], ", ") + " and " + clauses[last]
}

// subtractTask returns the task with only what the baseline's lacks.
func subtractTask(task, baseline *feedback.Task) *feedback.Task {
	if task == nil || baseline == nil {
		return task
	}
	rest := *task
	rest.Signatures = subtract(task.Signatures, baseline.Signatures)
	rest.Detections = subtract(task.Detections, baseline.Detections)
	rest.Configs = maps.Clone(task.Configs)
	maps.DeleteFunc(rest.Configs, func(family, config string) bool { return baseline.Configs[family] == config })
	return &rest
}

func subtract[T comparable](these, those []T) []T {
	return slices.DeleteFunc(slices.Clone(these), func(item T) bool { return slices.Contains(those, item) })
}
