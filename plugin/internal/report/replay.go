package report

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// Replay writes one run for a terminal, less the work of system libraries.
func Replay(w io.Writer, trace *feedback.Trace, p policy.Policy) error {
	var t terminal
	t.line("The sample %s.", howItEnded(trace))
	if trace.Task != nil {
		t.line("This run is CAPE's task %d.", trace.Task.ID)
	}
	var rules, queries, actions []string
	for i, rule := range p.Rules {
		words := rule.String()
		if !slices.Contains(trace.Applied, i) {
			words += " (never asked)"
		}
		rules = append(rules, words)
	}
	for _, q := range trace.Queries {
		note := ""
		if q.Forced != nil {
			q.Real, note = *q.Forced, " (forced)"
		}
		if !q.Indirect || q.Forced != nil {
			queries = append(queries, strings.TrimSpace(q.Family+" "+q.Subject)+answer(q)+note)
		}
	}
	for _, a := range trace.Actions {
		if !a.Indirect {
			actions = append(actions, attempt(a))
		}
	}
	t.list("Rules", rules)
	// Calls from several sites read the same here, as when a file is opened and then written.
	t.list("Queries", slices.Compact(queries))
	t.list("Actions", slices.Compact(actions))
	t.heading("Output", len(trace.Stdout))
	for line := range strings.Lines(trace.Stdout) {
		t.line("  %s", strings.TrimRight(line, "\r\n"))
	}
	t.list("Warnings", slices.Concat(trace.Blind, trace.Warnings))
	return t.writeTo(w)
}

func howItEnded(trace *feedback.Trace) string {
	switch {
	case trace.TimedOut:
		return "was still running when its time was up"
	case trace.Crashed:
		return "crashed"
	}
	return "ended with exit code " + strconv.Itoa(trace.ExitCode)
}
