package sweep

import (
	"cmp"
	"fmt"
	"math"
)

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
