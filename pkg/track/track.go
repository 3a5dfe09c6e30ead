// Package track copies a run's progress to TensorBoard's event files and to MLflow. No failure of theirs stops training.
package track

import (
	"time"

	"restyle/pkg/train"
)

// Scalar is one figure of a stage.
type Scalar struct {
	Stage, Name string
	Value       float64
	Step        int
	Time        time.Time
}

// Scalars lists an event's figures.
func Scalars(stage string, event train.Event) (scalars []Scalar) {
	add := func(name string, value float64) {
		scalars = append(scalars, Scalar{stage, name, value, event.Step, event.Time})
	}
	switch event.Kind {
	case train.Reported:
		add("loss", event.TotalLoss())
		add("learning_rate", event.Rate)
		add("per_second", event.Speed)
	case train.Validated:
		add("dev_score", *event.Score)
	}
	return scalars
}
