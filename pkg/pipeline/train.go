package pipeline

import (
	"context"
	"math"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/nn"
	"restyle/pkg/run"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

const resultFile = "result.json"

// validations lists the kinds of stage that have a learning curve, and what those that validate measure on dev.
var validations = map[string]string{
	baseKind: "BLEU", reverseKind: "BLEU", agentKind: "BLEU", controllerKind: "log-likelihood",
	roundKind: criticScore, dualKind: criticScore, pretrainKind: "", metaKind: "",
}

const criticScore = "critic's joint score"

// trainingResult is the record of a stage that trained.
type trainingResult struct {
	train.Result
	compute.Choice
	Libtorch   string `json:"libtorch"`
	Parameters int    `json:"parameters"`
}

// resumable trains unless an earlier attempt got as far as the result, and then drops the checkpoint.
func resumable(trainStage func(*execution, context.Context) error) func(*execution, context.Context) error {
	return func(e *execution, ctx context.Context) error {
		if _, err := os.Stat(filepath.Join(e.folder, resultFile)); err != nil {
			e.worker.Seed(e.seed())
			if err := trainStage(e, ctx); err != nil {
				return err
			}
		}
		return os.RemoveAll(filepath.Join(e.folder, train.CheckpointFile))
	}
}

func (e *execution) seed() uint64 {
	seed := text.Seed(uint64(e.settings.Seed), e.Name)
	if _, reads := e.Settings["mat.seed"]; reads {
		seed += uint64(e.settings.MAT.Seed)
	}
	return seed
}

// fit runs the trainer, has save write what was learnt, and records the result.
func fit[B any](ctx context.Context, e *execution, objective train.Objective[B], settings config.Train, save func(folder string) error) error {
	record := trainingResult{Choice: e.compute, Libtorch: libtorch.Library().Version}
	for _, group := range objective.Groups {
		record.Parameters += nn.Count(group.Params)
	}
	e.env.Log.Log(levelOf(e.Stage), "training", zap.Int("parameters", record.Parameters), zap.Int("steps", settings.Steps),
		zap.String("device", string(e.compute.Device)), zap.String("precision", e.compute.Precision), zap.Int("threads", e.compute.Threads))
	job := train.Job{Settings: settings, Seed: e.seed(), Compute: e.compute.DType(), Folder: e.folder, Observe: func(event train.Event) { e.env.show(e.Stage, event) }}
	if e.settings.CUDAGraphs {
		job.Graphs = e.worker.Graphs()
	}
	var err error
	if record.Result, err = train.Run(ctx, e.worker, job, objective); err != nil {
		return err
	}
	if err := save(e.folder); err != nil {
		return err
	}
	return run.WriteJSON(filepath.Join(e.folder, resultFile), record)
}

// show logs an event, and passes it on.
func (env Environment) show(stage run.Stage, event train.Event) {
	log, step := env.Log, zap.Int("step", event.Step)
	switch {
	case event.Kind == train.Began && event.Step > 0:
		log.Info("going on from the checkpoint", step)
	case event.Kind == train.Reported:
		log.Debug("progress", step, zap.Any("loss", event.Loss), zap.Int("tokens_per_second", int(event.Speed)))
	case event.Kind == train.Validated && stage.Kind == controllerKind:
		log.Debug("validated", step, zap.Int("of", event.Steps), zap.Float64("dev_log_likelihood", *event.Score))
	case event.Kind == train.Validated && validations[stage.Kind] == criticScore:
		log.Info("validated", step, zap.Int("of", event.Steps), zap.Float64("dev_critic", rounded(*event.Score)))
	case event.Kind == train.Validated:
		log.Info("validated", step, zap.Int("of", event.Steps), zap.Float64("dev_bleu", rounded(*event.Score)))
	case event.Kind == train.Divided:
		log.Warn("out of memory: going on with each batch in twice as many parts", step)
	case event.Kind == train.Plain:
		log.Warn("going on without CUDA graphs", step, zap.String("cause", event.Cause))
	case event.Stop == train.NoGain:
		log.Info("stopped early: the score on dev has stopped rising", step)
	case event.Stop == train.OutOfTime:
		log.Warn("stopped by train.max_time before the schedule's end", step, zap.Int("of", event.Steps))
	}
	if env.Observe != nil {
		env.Observe(stage.Name, event)
	}
}

func rounded(score float64) float64 { return math.Round(100*score) / 100 }
