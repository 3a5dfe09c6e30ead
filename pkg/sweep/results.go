package sweep

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"restyle/pkg/run"
	"restyle/pkg/table"
)

//go:embed sweep.html.tmpl
var pageSource string

var page = template.Must(template.New("page").Parse(pageSource))

func formatScore(score *float64) string {
	if score == nil {
		return ""
	}
	return fmt.Sprintf("%.2f", *score)
}

// Table has a header, and a row for each trial, best first.
func (s *State) Table() [][]string {
	keys, measure := s.Keys(), "score"
	if best := s.Best(); best != nil {
		measure = best.Measure
	}
	rows := [][]string{slices.Concat([]string{"trial", "state", "dev " + measure, "deviation", "copying", "seconds"}, keys, []string{"error"})}
	for _, t := range s.Ranked() {
		row := []string{fmt.Sprint(t.Number), t.State, formatScore(t.Score), "", formatScore(t.Copy), fmt.Sprintf("%.0f", t.Seconds)}
		if len(t.Scores) > 1 {
			row[3] = formatScore(new(stat.StdDev(t.Scores, nil)))
		}
		for _, key := range keys {
			row = append(row, fmt.Sprint(t.Point[key]))
		}
		rows = append(rows, append(row, t.Error))
	}
	return rows
}

func (s *sweep) writeResults() error {
	var html bytes.Buffer
	err := page.Execute(&html, map[string]any{"Table": s.state.Table(), "Plots": s.state.plots(s.space)})
	write := func(file string, data []byte) {
		err = errors.Join(err, run.WriteFile(filepath.Join(s.Folder, file), data))
	}
	write(PageFile, html.Bytes())
	write(TableFile, table.Format(s.state.Table(), ','))
	if best := s.state.Best(); best != nil {
		settings, _ := s.settings(best, s.state.Seeds[0]) // which its run took
		document, _ := settings.Portable().YAML()
		write(BestFile, document)
	}
	return err
}

// plot is the trials' scores against something. Its coordinates run from 0 to 100, down the page.
type plot struct {
	Title     string
	Low, High string
	Ticks     []mark
	Dots      []mark
	BestSoFar string // points of a polyline
}

// mark is a tick or a dot. A trial with no score lies below the axis.
type mark struct {
	X, Y         float64
	Label, Class string
}

func (s *State) plots(space []Dimension) []plot {
	low, high, best := math.Inf(1), math.Inf(-1), s.Best()
	if best == nil {
		return nil
	}
	for _, t := range s.Trials {
		if t.Score != nil {
			low, high = min(low, *t.Score), max(high, *t.Score)
		}
	}
	height := func(score float64) float64 { return 100 * (high - score + 1e-9) / (high - low + 2e-9) }
	draw := func(title string, x func(*Trial) float64, ticks ...mark) plot {
		p := plot{Title: title, Low: formatScore(&low), High: formatScore(&high), Ticks: ticks}
		for _, t := range s.Trials {
			dot := mark{100 * x(t), 110, fmt.Sprintf("trial %d, %s: %s", t.Number, cmp.Or(formatScore(t.Score), t.State), describe(t.Point)), "stopped"}
			if t.Score != nil {
				dot.Y, dot.Class = height(*t.Score), map[bool]string{true: "best", false: "done"}[t == best]
			}
			p.Dots = append(p.Dots, dot)
		}
		return p
	}
	turn := func(t *Trial) float64 { return float64(t.Number-1) / float64(max(1, len(s.Trials)-1)) }
	plots, record := []plot{draw("by trial", turn, mark{Label: "1"}, mark{X: 100, Label: fmt.Sprint(len(s.Trials))})}, math.Inf(-1)
	for _, t := range s.Trials {
		if record = max(record, *cmp.Or(t.Score, &record)); record >= low {
			plots[0].BestSoFar += fmt.Sprintf("%.1f,%.1f ", 100*turn(t), height(record))
		}
	}
	for _, d := range space {
		places, across := []float64{0, 0.5, 1}, func(place float64) float64 { return place }
		if d.Values != nil {
			places, across = nil, func(place float64) float64 { return (place + 0.5) / float64(len(d.Values)) }
			for i := range d.Values {
				places = append(places, float64(i))
			}
		}
		var ticks []mark
		for _, place := range places {
			ticks = append(ticks, mark{X: 100 * across(place), Label: fmt.Sprint(d.at(place))})
		}
		plots = append(plots, draw(d.Key, func(t *Trial) float64 { return across(t.Places[d.Key]) }, ticks...))
	}
	return plots
}
