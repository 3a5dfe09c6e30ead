package report

import (
	"fmt"
	"slices"
	"strings"

	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// The plotting area of a curve, in the units of the page's SVG.
const curveWidth, curveHeight = 200, 90

// curve is how one stage learnt.
type curve struct {
	Stage     string
	Steps     int
	Loss, Dev line
	DevName   string
}

type line struct {
	Points    string // for an SVG polyline; empty with no values
	Low, High float64
}

func curves(r *run.Run) (all []curve, err error) {
	stages, err := pipeline.Curves(r)
	for _, stage := range stages {
		c := curve{Stage: stage.Stage, DevName: stage.Measure}
		var loss, dev [][2]float64
		for _, event := range stage.Events {
			c.Steps = event.Step
			if len(event.Loss) > 0 {
				loss = append(loss, [2]float64{float64(event.Step), event.TotalLoss()})
			} else if event.Score != nil {
				dev = append(dev, [2]float64{float64(event.Step), *event.Score})
			}
		}
		c.Loss, c.Dev = plot(loss, c.Steps), plot(dev, c.Steps)
		all = append(all, c)
	}
	return all, err
}

// plot stretches points of (step, value) over the whole height.
func plot(points [][2]float64, steps int) (l line) {
	if len(points) == 0 {
		return l
	}
	values := make([]float64, len(points))
	for i, point := range points {
		values[i] = point[1]
	}
	l.Low, l.High = slices.Min(values), slices.Max(values)
	var path strings.Builder
	for _, point := range append(points, points[len(points)-1]) { // a lone point shows as a dot
		fmt.Fprintf(&path, "%.1f,%.1f ", curveWidth*point[0]/float64(steps), curveHeight*(l.High-point[1])/max(l.High-l.Low, 1e-9))
	}
	l.Points = path.String()
	return l
}
