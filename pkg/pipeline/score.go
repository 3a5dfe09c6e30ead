package pipeline

import (
	"context"
	"path/filepath"

	"go.uber.org/zap"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/metric"
	"restyle/pkg/run"
)

const (
	scoreFile = "score.json"
	// A system is scored on a sample of this many dev rows, and keeps this many of them to show.
	mostScoredRows, shownRows = 2000, 6
)

// DevScore is how one system did on one task's dev set.
type DevScore struct {
	Scores  metric.Scores `json:"scores"`
	Copy    metric.Scores `json:"copy"`
	Samples []Sample      `json:"samples"`
	Outputs []string      `json:"outputs,omitempty"` // for every scored row
}

// Sample is a dev row and its rewrite.
type Sample struct {
	corpus.Row
	Rewrite agent.Rewrite `json:"rewrite"`
}

// ReadScore reads a finished stage that scored a system.
func ReadScore(store run.Store, stage string) (score DevScore, err error) {
	err = run.ReadJSON(store.Path(stage, scoreFile), &score)
	return score, err
}

func (e *execution) scoreSystem(ctx context.Context) error {
	dev, err := read[corpus.Row](e.store, e.Reads(string(corpus.Dev))...)
	if err != nil {
		return err
	}
	var score DevScore
	if len(dev) > 0 {
		if score, err = e.score(ctx, corpus.Sample(dev, mostScoredRows)); err != nil {
			return err
		}
	}
	if bleu := score.Scores.BLEU; bleu != nil {
		e.env.Log.Info("scored", zap.Float64("dev_bleu", rounded(*bleu)), zap.Float64("copying", rounded(*score.Copy.BLEU)))
	}
	return run.WriteJSON(filepath.Join(e.folder, scoreFile), score)
}

func (e *execution) score(ctx context.Context, dev []corpus.Row) (score DevScore, err error) {
	task, options := directionOf(e.Labels), agent.OptionsFrom(e.settings)
	system, err := e.Load(e.Reads(SystemRole)[0].Stage)
	if err != nil {
		return score, err
	}
	sources, references := corpus.Sources(dev), corpus.References(dev)
	rewrites, err := system.Rewrite(ctx, task, sources, options)
	if err != nil {
		return score, err
	}
	score.Outputs = agent.Best(rewrites)
	score.Scores = metric.Score(score.Outputs, sources, references, metric.Options{Tokenizer: metric.Auto})
	score.Copy = metric.Score(sources, sources, references, metric.Options{Tokenizer: metric.Auto})

	shown := corpus.Sample(dev, shownRows)
	options.Explain = true
	rewrites, err = system.Rewrite(ctx, task, corpus.Sources(shown), options)
	for i, rewrite := range rewrites {
		score.Samples = append(score.Samples, Sample{shown[i], rewrite[0]})
	}
	return score, err
}
