package pipeline

import (
	"context"
	"math"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/run"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

const (
	resultFile = "result.json"
	// Validation reads a sample of this many dev rows. With fewer than the least, its choice would be chance.
	mostValidationRows, leastValidationRows = 1000, 50
)

// trainingResult is the record of a stage that trained.
type trainingResult struct {
	train.Result
	compute.Choice
	Libtorch   string `json:"libtorch"`
	Parameters int    `json:"parameters"`
}

// trainAgent trains unless an earlier attempt got as far as the result, and then drops the checkpoint.
func (e *execution) trainAgent(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(e.folder, resultFile)); err != nil {
		if err := e.fit(ctx); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(e.folder, train.CheckpointFile))
}

// fit trains one model on the pairs of all the stage's tasks, starting from its parent if it has one.
func (e *execution) fit(ctx context.Context) error {
	pairs, err := e.readPairs()
	if err != nil {
		return err
	}
	job := train.Job{Seed: text.Seed(uint64(e.settings.Seed), e.Name), Compute: e.compute.DType(), Folder: e.folder, Observe: e.observe}
	e.worker.Seed(job.Seed)
	a, err := agent.New(e.worker, e.settings.Model, pairs)
	if err != nil {
		return err
	}
	objective, settings := a.PairsObjective(pairs, e.settings.Train, job.Seed)
	for _, input := range e.Reads(parentRole) {
		parent, err := agent.Load(e.worker, e.store.Path(input.Stage))
		if err != nil {
			return err
		}
		if err := a.Model.Params().Inherit(parent.Model.Params()); err != nil {
			return err
		}
		settings = train.Shorten(settings, e.settings.Agents.FineTune)
	}
	job.Settings = settings
	if objective.Validate, err = e.validation(a); err != nil {
		return err
	}
	e.env.Log.Info("training", zap.String("model", e.settings.Model.Kind), zap.Int("parameters", a.Model.Params().Count()),
		zap.Int("steps", settings.Steps), zap.String("device", string(e.compute.Device)),
		zap.String("precision", e.compute.Precision), zap.Int("threads", e.compute.Threads))
	result, err := train.Run(ctx, e.worker, job, objective)
	if err != nil {
		return err
	}
	record := trainingResult{result, e.compute, libtorch.Library().Version, a.Model.Params().Count()}
	if err := a.Save(e.folder); err != nil {
		return err
	}
	return run.WriteJSON(filepath.Join(e.folder, resultFile), record)
}

func (e *execution) readPairs() (pairs []model.Pair, err error) {
	for _, part := range e.Reads(string(corpus.Train)) {
		rows, err := readRows(e.store, part)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			pairs = append(pairs, model.NewPair(directionOf(part.Labels), row.Source, row.References[0]))
		}
	}
	return pairs, nil
}

// validation is the mean over tasks of greedy BLEU on dev, or nil if dev has too few references.
func (e *execution) validation(a *agent.Agent) (func() float64, error) {
	var sets [][]corpus.Row
	var directions []corpus.Direction
	parts, total := e.Reads(string(corpus.Dev)), 0
	for _, part := range parts {
		rows, err := readRows(e.store, part)
		if err != nil {
			return nil, err
		}
		if corpus.References(rows) != nil {
			rows = corpus.Sample(rows, max(leastValidationRows, mostValidationRows/len(parts)))
			sets, directions, total = append(sets, rows), append(directions, directionOf(part.Labels)), total+len(rows)
		}
	}
	if total < leastValidationRows {
		e.env.Log.Info("dev has too few references to choose a checkpoint by, so the last is kept", zap.Int("rows", total))
		return nil, nil
	}
	return func() (mean float64) {
		for i, rows := range sets {
			// A validation is never cut short, or the run would depend on when it was stopped. So it cannot fail.
			bleu, _ := a.BLEU(context.Background(), directions[i], rows, agent.Options{DeletionPenalty: e.settings.Decode.DeletionPenalty})
			mean += bleu / float64(len(sets))
		}
		return mean
	}, nil
}

func (e *execution) observe(event train.Event) {
	log, step := e.env.Log, zap.Int("step", event.Step)
	switch {
	case event.Kind == train.Began && event.Step > 0:
		log.Info("going on from the checkpoint", step)
	case event.Kind == train.Reported:
		log.Debug("progress", step, zap.Any("loss", event.Loss), zap.Int("tokens_per_second", int(event.Speed)))
	case event.Kind == train.Validated:
		log.Info("validated", step, zap.Int("of", event.Steps), zap.Float64("dev_bleu", math.Round(100**event.Score)/100))
	case event.Stop == train.NoGain:
		log.Info("stopped early: dev BLEU has stopped rising", step)
	case event.Stop == train.OutOfTime:
		log.Warn("stopped by train.max_time before the schedule's end", step, zap.Int("of", event.Steps))
	}
	if e.env.Observe != nil {
		e.env.Observe(e.Name, event)
	}
}
