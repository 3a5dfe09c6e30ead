// Package executor decides where stages run: in this process, or as jobs of Slurm or Kubernetes.
package executor

import (
	"context"

	"restyle/pkg/run"
)

// Executor runs stages whose inputs are in its store, or earlier in the list. It calls finished for each, never twice
// at once. When a stage fails or ctx ends, it stops the others, which save their checkpoints.
type Executor interface {
	Run(ctx context.Context, stages []Stage, finished func(run.Stage) error) error
}

// Stage is a stage, and what it needs.
type Stage struct {
	run.Stage
	Index, Peers int // its place among those that can run beside it
	Size         Size
}

// Size is how much of a GPU a stage needs.
type Size int

// The sizes.
const (
	Small Size = iota
	Large
	NoTensors
)

// unfinished is a set of stages, by ID.
type unfinished map[string]bool

func setOf(stages []Stage) unfinished {
	set := unfinished{}
	for _, stage := range stages {
		set[stage.ID] = true
	}
	return set
}

// awaitedBy lists those that a stage reads.
func (u unfinished) awaitedBy(stage Stage) (ids []string) {
	for _, input := range stage.Inputs {
		if u[input.Stage] {
			ids = append(ids, input.Stage)
		}
	}
	return ids
}
