package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

// maxSummaryEntries keeps a finding on one screen.
const maxSummaryEntries = 6

// Summary writes the result in plain words, for a terminal.
func Summary(w io.Writer, result *campaign.Result) error {
	var t terminal
	t.line("%s: %s, after %s", result.Sample.Name, strings.ToLower(lookOf(result.Verdict).Title), count(result.Runs, "run"))
	t.line("%s", result.Reason)
	for _, f := range numbered(result) {
		t.gap()
		t.finding(f)
	}
	if n := len(result.Unstable); n > 0 {
		t.gap()
		t.line("Credited to no rule: %s that came and went whatever the policy.", count(n, "action"))
	}
	t.list("Notes", result.Notes)
	if result.Stopped != "" {
		t.gap()
		t.line("Stopped: %s", result.Stopped)
	}
	return t.writeTo(w)
}

func (t *terminal) finding(f finding) {
	state := []string{"not confirmed"}
	if f.Confirmed {
		state[0] = "confirmed"
	}
	if f.Kind == campaign.Evasion {
		state = append([]string{"dormant evasion"}, state...)
	}
	if !f.Minimal {
		state = append(state, "may hold needless rules")
	}
	t.line("Finding %d (%s; first seen in run %d)", f.Number, strings.Join(state, ", "), f.FirstRun)
	t.line("  %s", f.Summary)
	var behaviours, indicators []string
	for _, b := range f.Behaviours {
		behaviours = append(behaviours, fmt.Sprintf("%s (%s, %s)", b.Phrase, b.Name, b.Technique))
	}
	for _, indicator := range f.Indicators {
		indicators = append(indicators, indicator.Kind+" "+indicator.Value)
	}
	t.field("Behaviour", behaviours...)
	t.field("Indicator", indicators...)
	if f.Task != nil {
		t.field("Detection", f.Task.Detections...)
		t.field("Signature", f.Task.Signatures...)
		t.field("CAPE task", fmt.Sprint(f.Task.ID))
	}
	t.field("In a guest", f.Advice...)
	t.field("Policy", f.PolicyFile)
}

func (t *terminal) field(label string, values ...string) {
	for i, value := range values {
		if i == maxSummaryEntries {
			t.line("    %-10s  and %d more", "", len(values)-i)
			return
		}
		t.line("    %-10s  %s", label, shorten(value, maxText))
		label = ""
	}
}
