// Package train is the one trainer loop. Whatever learns gives it a Job, and owns no loop of its own.
package train

import (
	"time"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/nn"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Group is parameters that descend one loss, with an optimizer of their own.
type Group struct {
	Name   string
	Params []*nn.Param
}

// Loss is what a batch costs.
type Loss struct {
	// Sums holds a scalar for each group. An undefined or missing one leaves its group alone.
	Sums []Tensor
	// Count is what the sums run over, such as target words. Accumulated batches are averaged by it.
	Count int
}

// Objective is what to learn, from batches of type B.
type Objective[B any] struct {
	Groups []Group
	// Batch prepares a batch, ahead of time and off the worker. It must depend on its arguments alone.
	Batch func(index int, part Part) B
	// Loss runs on the worker in training mode, with the generator seeded for the step.
	Loss func(B) Loss
	// Repeatable is set when Loss changes nothing, so that it may be called twice for a batch. Only then are Graphs used.
	Repeatable bool
	// Validate, if set, scores the current weights in inference mode. Higher is better.
	Validate func() float64
}

// Job says how long and where to train.
type Job struct {
	Settings config.Train // with Steps and ValidateEvery resolved: see Plan
	Seed     uint64
	Compute  libtorch.DType
	Folder   string          // holds the checkpoint and the events; a job with none keeps neither
	Observe  func(Event)     // may be nil
	Graphs   libtorch.Graphs // replay the steps that recur; may be nil
}

// Stop is why training ended.
type Stop string

// The reasons.
const (
	AllSteps  Stop = "steps"
	NoGain    Stop = "patience"
	OutOfTime Stop = "max_time"
)

// Result is where training stands.
type Result struct {
	Steps     int           `json:"steps"`
	BestStep  int           `json:"best_step"` // whose weights were kept; 0 with no validation
	BestScore float64       `json:"best_score"`
	Stop      Stop          `json:"stop"`
	Elapsed   time.Duration `json:"nanoseconds"`
	Graphs    int           `json:"graphs,omitempty"` // in use at the end
}

// Event kinds. All but Stepped are also written to the folder's events.jsonl.
const (
	Began     = "begin"
	Stepped   = "step"
	Reported  = "progress"
	Validated = "validation"
	Divided   = "split" // the device ran out of memory, and batches are now taken in more parts
	Plain     = "plain" // graphs have failed, and steps now run without them
	Ended     = "end"
)

// Event is one moment of training.
type Event struct {
	Kind    string             `json:"event"`
	Time    time.Time          `json:"time"`
	Step    int                `json:"step"`
	Steps   int                `json:"steps"`
	Loss    map[string]float64 `json:"loss,omitempty"` // each group's mean since the last report
	Rate    float64            `json:"learning_rate,omitempty"`
	Speed   float64            `json:"per_second,omitempty"` // Loss.Count a second
	Tensors int                `json:"live_tensors,omitempty"`
	Score   *float64           `json:"score,omitempty"`
	Stop    Stop               `json:"stop,omitempty"`
	Cause   string             `json:"cause,omitempty"`
}

// TotalLoss adds up the groups' losses.
func (e Event) TotalLoss() (total float64) {
	for _, loss := range e.Loss {
		total += loss
	}
	return total
}

// LossAlone is a batch's loss. It leaves alive only what the backward pass needs, which that then frees as it goes.
func LossAlone[B any](w *libtorch.Worker, lossOf func(B) Loss, batch B) (loss Loss) {
	w.Scope(func() {
		loss = lossOf(batch)
		for _, t := range loss.Sums {
			t.Escape()
		}
	})
	return loss
}
