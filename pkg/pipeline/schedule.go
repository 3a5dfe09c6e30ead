package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"

	"restyle/pkg/executor"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Execute has the settings' executor run the stages that a run has not finished. The run must have been acquired, and
// hold its corpus stages.
func Execute(ctx context.Context, r *run.Run, env Environment) error {
	if observe := env.Observe; observe != nil {
		var turn sync.Mutex
		env.Observe = func(stage string, event train.Event) {
			turn.Lock()
			defer turn.Unlock()
			observe(stage, event)
		}
	}
	s := &schedule{Run: r, log: env.Log, work: run.Store(cmp.Or(env.Settings.Store, string(r.Store()))), done: map[string]bool{}}
	chosen, err := env.executor(ctx, s.work)
	if err != nil {
		return err
	}
	for _, stage := range r.Stages {
		if r.Store().Has(stage.ID) {
			if err := s.work.Import(ctx, r.Store(), stage); err != nil { // for its children to read
				return err
			}
			s.done[stage.ID] = true
		}
	}
	for {
		steps, err := Plan(r)
		steps = slices.DeleteFunc(steps, func(step Step) bool { return s.done[step.ID] })
		if err != nil || len(steps) == 0 {
			return err
		}
		stages, err := s.admit(ctx, steps)
		if err == nil && stages != nil {
			err = chosen.Run(ctx, stages, func(stage run.Stage) error { return s.keep(ctx, stage) })
		}
		if err != nil {
			return err
		}
	}
}

type schedule struct {
	*run.Run
	log  *zap.Logger
	work run.Store
	done map[string]bool
}

// admit records steps in the manifest, takes those that the store has finished, and returns the rest.
func (s *schedule) admit(ctx context.Context, steps []Step) (left []executor.Stage, err error) {
	stages, planned := make([]run.Stage, len(steps)), map[string]bool{}
	for i, step := range steps {
		stages[i], planned[step.ID] = step.Stage, true
		if slices.ContainsFunc(step.Inputs, func(in run.Input) bool { return !s.done[in.Stage] && !planned[in.Stage] }) {
			return nil, fmt.Errorf("%s needs a stage that is missing from %s", step.Name, s.Store())
		}
	}
	if err := s.Append(stages); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if !s.work.Has(step.ID) {
			left = append(left, executor.Stage{Stage: step.Stage, Index: step.index, Peers: step.peers, Size: sizeOf(step.Stage)})
			continue
		}
		s.log.Log(levelOf(step.Stage), "taking a finished stage from the store", zap.String("stage", step.Name))
		if err := s.keep(ctx, step.Stage); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// keep copies a finished stage into the run.
func (s *schedule) keep(ctx context.Context, stage run.Stage) error {
	s.done[stage.ID] = true
	return s.Store().Import(context.WithoutCancel(ctx), s.work, stage)
}

func sizeOf(stage run.Stage) executor.Size {
	if stage.Kind == selectKind || stage.Kind == neighboursKind {
		return executor.NoTensors
	} else if stage.Settings["model.kind"] == "t5" {
		return executor.Large
	}
	return executor.Small
}
