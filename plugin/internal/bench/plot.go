package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
)

//go:embed plot.svg.tmpl
var plotSource string

// The plot's area, in pixels.
const (
	left, right = 60.0, 600.0
	top, bottom = 20.0, 300.0
)

// colours are Okabe and Ito's, which colour-blind readers can tell apart.
var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"}

func plotX(runs int) float64 { return left + (right-left)*float64(runs-1)/(maxRuns-1) }

func plotY(share float64) float64 { return bottom - (bottom-top)*share }

// Plot draws the share of hidden actions seen against runs, as SVG.
func Plot(w io.Writer, names []string, scores map[string]Score) error {
	type line struct {
		Name, Colour, Points string
		LegendY              int
	}
	var lines []line
	for i, name := range names {
		var points []string
		for j, share := range scores[name].Shares {
			points = append(points, fmt.Sprintf("%.1f,%.1f", plotX(j+1), plotY(share)))
		}
		lines = append(lines, line{name, colours[i%len(colours)], strings.Join(points, " "), 30 + 22*i})
	}
	plot := template.Must(template.New("plot").Funcs(template.FuncMap{
		"x": func(runs int) string { return fmt.Sprintf("%.1f", plotX(runs)) },
		"y": func(percent int) string { return fmt.Sprintf("%.1f", plotY(float64(percent)/100)) },
	}).Parse(plotSource))
	return plot.Execute(w, map[string]any{
		"Lines": lines, "Runs": []int{1, 5, 10, 20, 30, maxRuns}, "Percents": []int{0, 25, 50, 75, 100}, "Left": left, "Right": right,
	})
}
