package report

import (
	"fmt"
	"strings"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

// measures are the three kinds of coverage.
var measures = []struct {
	noun, title string
	of          func(feedback.Counts) int
}{
	{"action", "Actions", func(c feedback.Counts) int { return c.Actions }},
	{"query", "Queries", func(c feedback.Counts) int { return c.Queries }},
	{"block", "Basic blocks", func(c feedback.Counts) int { return c.Blocks }},
}

// The plot's edges, inside the view box that drawings.html gives it.
const plotLeft, plotRight, plotTop, plotBottom = 44, 344, 32, 142

// A chart plots one kind of coverage against runs. Each has a scale of its own,
// since blocks outnumber actions a hundredfold.
type chart struct {
	Title             string
	First, Most, Runs int
	// Line is an SVG path, and Marks stand where findings first showed.
	Line  string
	Marks []mark
}

type mark struct {
	X, Y, Run int
	Class     campaign.FindingKind
}

func newCharts(result *campaign.Result) []chart {
	if len(result.Trials) < 2 {
		return nil
	}
	findings := findingsByRun(result)
	var charts []chart
	for _, measure := range measures {
		c := chart{Title: measure.title, Runs: len(result.Trials), First: measure.of(result.Trials[0].Total)}
		for _, trial := range result.Trials {
			c.Most = max(c.Most, measure.of(trial.Total))
		}
		if c.Most == 0 {
			continue
		}
		var line strings.Builder
		total := 0
		for i, trial := range result.Trials {
			total = max(total, measure.of(trial.Total)) // a lost run has no total
			x, y := plotLeft+i*(plotRight-plotLeft)/(c.Runs-1), plotBottom-total*(plotBottom-plotTop)/c.Most
			if i == 0 {
				fmt.Fprintf(&line, "M%d %d", x, y)
			}
			fmt.Fprintf(&line, "H%dV%d", x, y)
			for _, number := range findings[trial.Run] {
				c.Marks = append(c.Marks, mark{x, y, trial.Run, result.Findings[number-1].Kind})
			}
		}
		c.Line = line.String()
		charts = append(charts, c)
	}
	return charts
}
