package bench

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// WriteScores writes the scores of the named strategies as a table.
func WriteScores(w io.Writer, names []string, scores map[string]Score) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "strategy\tmean runs\tshare at %d runs\n", early)
	for _, name := range names {
		fmt.Fprintf(table, "%s\t%.2f\t%.1f%%\n", name, scores[name].MeanRuns, 100*scores[name].ShareAt10)
	}
	return table.Flush()
}

// WriteSoundness does the same for the noisy experiment.
func WriteSoundness(w io.Writer, names []string, all map[string]Soundness) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "strategy\tcampaigns\ttrue finding\tand minimal\tfalse finding\tor false lead")
	for _, name := range names {
		s := all[name]
		fmt.Fprintf(table, "%s\t%d\t%.1f%%\t%.1f%%\t%.2f%%\t%.2f%%\n", name, s.Campaigns, 100*s.True, 100*s.Minimal, 100*s.False, 100*s.Misleading)
	}
	return table.Flush()
}
