package pipeline

import (
	"context"
	"path/filepath"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/judge"
	"restyle/pkg/metric"
	"restyle/pkg/run"
)

const verdictFile = "verdict.json"

// Verdict is a task's scores on dev, with those that need a judge. No other stage reads it.
type Verdict struct {
	Copy      metric.Scores            `json:"copy"`
	Systems   map[string]metric.Scores `json:"systems"`             // by the stage that trained each
	Strengths []AtStrength             `json:"strengths,omitempty"` // of a guided agent, on a sample
}

// AtStrength is how an agent does with one value of decode.strength.
type AtStrength struct {
	Strength float64       `json:"strength"`
	Scores   metric.Scores `json:"scores"`
}

// planVerdict judges the systems that a selection chooses among. A cohort from before there were judges has none.
func (p *planner) planVerdict(t *task, selection run.Stage) {
	if len(t.shaping("judge")) == 0 {
		return
	}
	stage := t.stage(verdictKind, nil, selection.Inputs, whole(judgeRole, p.add(p.judgeStage(t), sideBySide)), t.own(corpus.Dev))
	if t.unpaired {
		stage.Settings, stage.Inputs = p.first.shaping("decode"), append(stage.Inputs, whole(SystemRole, t.systems[0].stage)...)
	}
	p.add(stage, sideBySide)
}

func (e *execution) giveVerdict(ctx context.Context) error {
	dev, err := read[corpus.Row](e.store, e.Reads(string(corpus.Dev))...)
	if err != nil {
		return err
	}
	j, err := loadJudge(e.worker, e.store.Path(e.Reads(judgeRole)[0].Stage))
	if err != nil {
		return err
	}
	v, to, dev := Verdict{Systems: map[string]metric.Scores{}}, e.Labels["to"], corpus.Sample(dev, mostScoredRows)
	for _, input := range e.Reads(scoreRole) {
		score, err := ReadScore(e.store, input.Stage)
		if err != nil {
			return err
		}
		if len(score.Outputs) > 0 {
			j.Assess(&score.Scores, to, score.Outputs, dev)
		}
		v.Copy, v.Systems[input.Labels["system"]] = score.Copy, score.Scores
	}
	if j.Assess(&v.Copy, to, corpus.Sources(dev), dev); v.Copy.Accuracy != nil && e.Reads(SystemRole) != nil {
		if v.Strengths, err = e.tryStrengths(ctx, j, dev); err != nil {
			return err
		}
	}
	return run.WriteJSON(filepath.Join(e.folder, verdictFile), v)
}

func (e *execution) tryStrengths(ctx context.Context, j *judge.Judge, dev []corpus.Row) (tried []AtStrength, err error) {
	const mostRows = 150
	system, err := e.Load(e.Reads(SystemRole)[0].Stage)
	if err != nil || !system.Guided() {
		return nil, err
	}
	task, options, dev := directionOf(e.Labels), agent.OptionsFrom(e.settings), corpus.Sample(dev, mostRows)
	for _, options.Strength = range []float64{0, 0.5, 1, 2, 4} {
		rewrites, err := system.Rewrite(ctx, task, corpus.Sources(dev), options)
		if err != nil {
			return nil, err
		}
		scores := metric.Score(agent.Best(rewrites), corpus.Sources(dev), corpus.References(dev), metric.Options{Tokenizer: metric.Auto})
		j.Assess(&scores, task.To, agent.Best(rewrites), dev)
		tried = append(tried, AtStrength{options.Strength, scores})
	}
	return tried, nil
}
