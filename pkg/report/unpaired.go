package report

import (
	"fmt"
	"math"
	"strings"

	"restyle/pkg/metric"
	"restyle/pkg/pipeline"
)

// The side of a square plot, in the units of the page's SVG.
const squareSize = 200

// verdict is one task's judged scores, and its plot of accuracy against content.
type verdict struct {
	Task      string
	Rows      []verdictRow
	Strengths []verdictRow
	Curve     string // through the strengths, for an SVG polyline
}

type verdictRow struct {
	Name string
	metric.Scores
	At point
}

func newVerdictRow(name string, s metric.Scores) verdictRow {
	return verdictRow{name, s, point{squareSize * *s.SelfBLEU / 100, squareSize * (1 - *s.Accuracy/100)}}
}

// drawVerdict is nil for a task with no judge.
func drawVerdict(s pipeline.Selection) *verdict {
	if s.Verdict.Copy.Accuracy == nil {
		return nil
	}
	v := &verdict{Task: s.String(), Rows: []verdictRow{newVerdictRow("copy", s.Verdict.Copy)}}
	for _, system := range s.Systems {
		if scores := s.Verdict.Systems[system.Stage]; scores.Accuracy != nil {
			v.Rows = append(v.Rows, newVerdictRow(system.Name, scores))
		}
	}
	var curve strings.Builder
	for _, tried := range s.Verdict.Strengths {
		if tried.Scores.Accuracy != nil {
			row := newVerdictRow(fmt.Sprint(tried.Strength), tried.Scores)
			v.Strengths = append(v.Strengths, row)
			fmt.Fprintf(&curve, "%.1f,%.1f ", row.At.X, row.At.Y)
		}
	}
	v.Curve = curve.String()
	return v
}

// spaces is the two t-SNE plots of one agent.
type spaces struct {
	Styles [2]string
	Plots  []scatter
}

type scatter struct {
	Name       string
	Separation float64
	Dots       []dot
}

type dot struct {
	point
	Colour int
}

func drawSpaces(s pipeline.Spaces) spaces {
	return spaces{s.Styles, []scatter{drawScatter("content", s.Content, s.Slots), drawScatter("style", s.Style, s.Slots)}}
}

// drawScatter fits the points into the square. The styles alternate, so that neither covers the other.
func drawScatter(name string, space pipeline.Space, slots []int) scatter {
	low, high := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	for _, p := range space.Points {
		low, high = [2]float64{min(low[0], p[0]), min(low[1], p[1])}, [2]float64{max(high[0], p[0]), max(high[1], p[1])}
	}
	drawn, scale := scatter{Name: name, Separation: space.Separation}, squareSize/max(high[0]-low[0], high[1]-low[1], 1e-9)
	for n := range space.Points {
		i := n / 2
		if n%2 == 1 {
			i = len(space.Points) - 1 - n/2
		}
		centred := func(axis int) float64 { return squareSize/2 + scale*(space.Points[i][axis]-(low[axis]+high[axis])/2) }
		drawn.Dots = append(drawn.Dots, dot{point{centred(0), centred(1)}, 1 + slots[i]})
	}
	return drawn
}
