package pipeline

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"restyle/pkg/run"
	"restyle/pkg/train"
)

// StageEvent is an event with the name of its stage.
type StageEvent struct {
	Stage string `json:"stage"`
	train.Event
}

// TrainsAgent holds for the name of a stage whose validations are of the run's own tasks.
func TrainsAgent(name string) bool {
	kind, _, _ := strings.Cut(strings.TrimPrefix(name, t5Prefix), " ")
	return slices.Contains([]string{baseKind, agentKind, roundKind, dualKind}, kind)
}

// Curve is the events of a finished stage that has a learning curve.
type Curve struct {
	Stage   string        `json:"stage"`
	Measure string        `json:"measure"` // of its validations
	Events  []train.Event `json:"events"`
}

// Curves reads those of a finished run.
func Curves(r *run.Run) (curves []Curve, err error) {
	steps, err := Plan(r)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		measure, trains := validations[step.Kind]
		if !trains {
			continue
		}
		if events, err := train.ReadEvents(r.Store().Path(step.ID)); err == nil {
			curves = append(curves, Curve{step.Name, measure, events})
		} else if !errors.Is(err, fs.ErrNotExist) { // as for a model with no weights
			return nil, err
		}
	}
	return curves, nil
}
