package pipeline

import (
	"context"
	"fmt"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Environment is what a stage takes from the process that runs it. None of it shapes the result.
type Environment struct {
	Settings config.Settings // read for the device, the threads, the store and how often to save
	Log      *zap.Logger
	Observe  func(stage string, event train.Event) // may be nil
}

// Execute runs, in order, the stages that a run has not finished.
func Execute(ctx context.Context, r *run.Run, data Data, env Environment) error {
	own, work := r.Store(), r.Store()
	if env.Settings.Store != "" {
		work = run.Store(env.Settings.Store)
	}
	for _, stage := range r.Stages {
		var err error
		switch {
		case own.Has(stage.ID):
			err = work.Import(ctx, own, stage) // for its children to read
		case stage.Kind == corpusKind:
			err = work.Build(ctx, stage, data.write)
		case work.Has(stage.ID):
			env.Log.Info("taking a finished stage from the store", zap.String("stage", stage.Name))
		default:
			err = RunStage(ctx, work, stage, env)
		}
		if err == nil {
			err = own.Import(ctx, work, stage)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", stage.Name, err)
		}
	}
	return nil
}

// execution is a stage being run.
type execution struct {
	run.Stage
	env      Environment
	settings config.Settings // the environment's, with the stage's own put back
	compute  compute.Choice
	store    run.Store
	folder   string
	worker   *libtorch.Worker
}

var runners = map[string]func(*execution, context.Context) error{
	baseKind: (*execution).trainAgent, agentKind: (*execution).trainAgent, selectKind: (*execution).selectSystem,
}

// RunStage runs one stage from its description, in a store that holds its inputs. It needs nothing else of the
// run, so it may be called in another process. Running a stage twice does no harm.
func RunStage(ctx context.Context, store run.Store, stage run.Stage, env Environment) (err error) {
	runner, known := runners[stage.Kind]
	if !known {
		return fmt.Errorf("a stage of the kind %q cannot be run from its description", stage.Kind)
	}
	e := &execution{Stage: stage, env: env, store: store}
	e.env.Log = env.Log.With(zap.String("stage", stage.Name))
	if e.settings, err = env.Settings.With(stage.Name, stage.Settings); err != nil {
		return err
	}
	if e.compute, err = compute.Choose(e.settings); err != nil {
		return err
	}
	return store.Build(ctx, stage, func(folder string) error {
		return e.compute.Run(func(w *libtorch.Worker) error {
			e.folder, e.worker = folder, w
			return runner(e, ctx)
		})
	})
}
