package report

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"restyle/pkg/pipeline"
	"restyle/pkg/run"
	"restyle/pkg/train"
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
	steps, err := pipeline.Plan(r)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		measure, validated := pipeline.Validations[step.Kind]
		if !validated {
			continue
		}
		events, err := train.ReadEvents(r.Store().Path(step.ID))
		if errors.Is(err, fs.ErrNotExist) { // a model with no weights
			continue
		} else if err != nil {
			return nil, err
		}
		c := curve{Stage: step.Name, DevName: measure}
		var loss, dev [][2]float64
		for _, event := range events {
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
	return all, nil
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
