package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/mast/mat"
	"restyle/pkg/train"
)

// timeStep runs the real trainer on the one batch, and returns the seconds of a step once it is warm.
func (s *subject) timeStep(w *libtorch.Worker, choice compute.Choice, a *agent.Agent, batch agent.PairBatch) (float64, error) {
	if s.name == controller {
		settings := s.settings.MAT.Controller.Train(0)
		settings.BatchSentences = len(s.pairs)
		mixture := mat.New(slices.Repeat([]mat.Member{{Direction: s.pairs[0].Direction, Writer: a.Model}}, members), s.newController(w))
		return timeTrainer(w, choice, mixture.Objective(s.pairs, nil, mat.Methods[s.settings.MAT.Method], settings, 1), settings)
	}
	objective, settings := a.PairsObjective(s.pairs, s.settings.Train, 1)
	objective.Batch = func(int, train.Part) agent.PairBatch { return batch }
	objective.Loss = func(batch agent.PairBatch) train.Loss { return s.loss(a, batch) }
	return timeTrainer(w, choice, objective, settings)
}

// timeTrainer takes steps for a second, and at least two. On a GPU the warm-up covers the capture and its checks.
func timeTrainer[B any](w *libtorch.Worker, choice compute.Choice, objective train.Objective[B], settings config.Train) (seconds float64, err error) {
	warmUp := 1
	if choice.Device.IsCUDA() {
		warmUp = 10
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var began time.Time
	settings.Steps = 1e6
	job := train.Job{Settings: settings, Compute: choice.DType(), Graphs: w.Graphs(), Observe: func(event train.Event) {
		switch {
		case event.Kind == train.Plain:
			fmt.Fprintln(os.Stderr, "going on without CUDA graphs:", event.Cause)
		case event.Kind != train.Stepped:
		case event.Step == warmUp:
			w.Synchronize()
			began = time.Now()
		case event.Step >= warmUp+2 && time.Since(began) > time.Second:
			w.Synchronize()
			seconds = time.Since(began).Seconds() / float64(event.Step-warmUp)
			stop()
		}
	}}
	if _, err = train.Run(ctx, w, job, objective); errors.Is(err, context.Canceled) {
		err = nil
	}
	return seconds, err
}
