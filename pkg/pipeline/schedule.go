package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"go.uber.org/zap"

	"restyle/pkg/compute"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Execute runs the stages that a run has not finished, side by side where they can be. The run must have been
// acquired, and hold its corpus stages.
func Execute(ctx context.Context, r *run.Run, env Environment) error {
	choice, err := compute.Choose(env.Settings)
	if err != nil {
		return err
	}
	s := &scheduler{run: r, env: env, work: run.Store(cmp.Or(env.Settings.Store, string(r.Store()))), done: map[string]bool{}}
	s.threads, s.slots = choice.Threads, cmp.Or(env.Settings.Parallel, choice.Threads)
	if choice.Device.IsCUDA() {
		s.slots = cmp.Or(env.Settings.Parallel, 1)
	}
	s.threads = max(s.threads, s.slots)
	if env.Observe != nil {
		var turn sync.Mutex
		s.env.Observe = func(stage string, event train.Event) {
			turn.Lock()
			defer turn.Unlock()
			env.Observe(stage, event)
		}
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
		stages := make([]run.Stage, len(steps))
		for i, step := range steps {
			stages[i] = step.Stage
		}
		if err := r.Append(stages); err != nil {
			return err
		}
		if err := s.runAll(ctx, steps); err != nil {
			return err
		}
	}
}

type scheduler struct {
	run            *run.Run
	env            Environment
	work           run.Store
	threads, slots int // shared by the stages that are running
	done           map[string]bool
}

// threadsFor divides the threads among a stage's peers, more to each of a last, smaller round. It depends on
// the plan and not on timing, because the number of threads changes the last bits of a sum.
func (s *scheduler) threadsFor(at place) int {
	round := at.index / s.slots * s.slots
	return s.threads / min(s.slots, at.peers-round)
}

// runAll starts each step as soon as its inputs and its threads are there. The first failure stops the others,
// which save their checkpoints.
func (s *scheduler) runAll(ctx context.Context, waiting []Step) error {
	type outcome struct {
		Step
		err error
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended, running, free := make(chan outcome), 0, s.threads
	var failure error
	for {
		waiting = slices.DeleteFunc(waiting, func(step Step) bool {
			threads := s.threadsFor(step.place)
			if failure != nil || running == s.slots || threads > free || slices.ContainsFunc(step.Inputs, func(in run.Input) bool { return !s.done[in.Stage] }) {
				return false
			}
			running, free = running+1, free-threads
			go func() { ended <- outcome{step, s.runOne(ctx, step.Stage, threads)} }()
			return true
		})
		if running == 0 && failure == nil && len(waiting) > 0 {
			return fmt.Errorf("%s needs a stage that is missing from %s", waiting[0].Name, s.run.Store())
		} else if running == 0 {
			return failure
		}
		o := <-ended
		running, free, s.done[o.ID] = running-1, free+s.threadsFor(o.place), o.err == nil
		if o.err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", o.Name, o.err)
			stop(failure)
		}
	}
}

func (s *scheduler) runOne(ctx context.Context, stage run.Stage, threads int) error {
	env := s.env
	env.Settings.Threads = threads
	if s.work.Has(stage.ID) {
		env.Log.Log(levelOf(stage), "taking a finished stage from the store", zap.String("stage", stage.Name))
	} else if err := RunStage(ctx, s.work, stage, env); err != nil {
		return err
	}
	return s.run.Store().Import(ctx, s.work, stage)
}
