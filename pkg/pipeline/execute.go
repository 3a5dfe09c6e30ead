package pipeline

import (
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Environment is what a stage takes from the process that runs it. None of it shapes the result.
type Environment struct {
	Settings config.Settings // read for those that shape nothing
	Program  string          // restyle's path, for a cluster's jobs; if empty, it is looked for on the PATH
	Version  string          // of restyle, which those jobs must have too
	Log      *zap.Logger
	Observe  func(stage string, event train.Event) // may be nil
}

// execution is a stage being run.
type execution struct {
	run.Stage
	*Loader
	env      Environment
	settings config.Settings // the environment's, with the stage's own put back
	compute  compute.Choice
	store    run.Store
	folder   string
	worker   *libtorch.Worker
}

var runners = map[string]func(*execution, context.Context) error{
	baseKind:          resumable((*execution).trainJointly),
	reverseKind:       resumable((*execution).trainJointly),
	backTranslateKind: (*execution).backTranslate,
	agentKind:         resumable((*execution).trainAgent),
	draftKind:         (*execution).writeDrafts,
	pretrainKind:      resumable((*execution).pretrain),
	metaKind:          resumable((*execution).metaLearn),
	roundKind:         resumable((*execution).trainRound),
	redraftKind:       (*execution).redraft,
	dualKind:          resumable((*execution).trainRound),
	judgeKind:         (*execution).trainJudge,
	verdictKind:       (*execution).giveVerdict,
	spacesKind:        (*execution).mapSpaces,
	scoreKind:         (*execution).scoreSystem,
	classifierKind:    resumable((*execution).trainClassifier),
	neighboursKind:    (*execution).chooseNeighbours,
	controllerKind:    resumable((*execution).trainController),
	combineKind:       (*execution).fitCombination,
	selectKind:        (*execution).selectSystem,
}

// levelOf keeps the many small stages out of the usual log.
func levelOf(stage run.Stage) zapcore.Level {
	if slices.Contains([]string{classifierKind, scoreKind, selectKind, judgeKind, verdictKind, spacesKind}, stage.Kind) {
		return zap.DebugLevel
	}
	return zap.InfoLevel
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
	e.settings = e.settings.Resolved()
	if e.compute, err = compute.Choose(e.settings); err != nil {
		return err
	}
	return store.Build(ctx, stage, func(folder string) error {
		return e.compute.Run(func(w *libtorch.Worker) error {
			e.folder, e.worker, e.Loader = folder, w, NewLoader(w, store)
			return runner(e, ctx)
		})
	})
}
