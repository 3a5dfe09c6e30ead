package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/mast/semi"
	"restyle/pkg/model"
	"restyle/pkg/protect"
	"restyle/pkg/run"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

const (
	pairsFile = "pairs.json"
	// Validation reads a sample of this many dev rows. With fewer than the least, its choice would be chance.
	mostValidationRows, leastValidationRows = 1000, 50
)

// unprotected is for training, in which a model's own mistakes must show.
var unprotected = protect.Rules{Released: protect.All}

// trainAgent trains one task's model, by those of Semi's routes that the stage has text for.
func (e *execution) trainAgent(ctx context.Context) error {
	if _, usesUnpaired := e.Settings["semi.pairs"]; !usesUnpaired {
		return e.trainJointly(ctx)
	}
	var d semi.Data
	var errs [4]error
	task, s := directionOf(e.Reads(string(corpus.Train))[0].Labels), e.settings.Semi
	d.Pairs, errs[0] = e.pairs(string(corpus.Train))
	d.BackTranslated, errs[1] = e.pairs(backTranslatedRole)
	d.Source, errs[2] = e.sentences(task.From)
	d.Target, errs[3] = e.sentences(task.To)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	forward, err := e.newAgent(d.Examples(s), parentRole)
	if err != nil {
		return err
	}
	var reverse *agent.Agent
	if examples := d.ReverseExamples(s); examples != nil {
		if reverse, err = e.newAgent(examples, reverseRole); err != nil {
			return err
		}
	}
	objective, settings := semi.Objective(forward, reverse, d, s, e.settings.Train, e.seed())
	return fitAgent(ctx, e, forward, objective, settings, slices.Concat(d.Pairs, d.BackTranslated))
}

// newAgent makes an agent for the examples, with the weights of the input that has a role, if there is one.
func (e *execution) newAgent(examples []model.Pair, role string) (*agent.Agent, error) {
	a, err := agent.New(e.worker, e.settings.Model, examples)
	if err != nil || e.Reads(role) == nil {
		return a, err
	}
	parent, err := agent.Load(e.worker, e.store.Path(e.Reads(role)[0].Stage))
	if err != nil {
		return nil, err
	}
	return a, a.Model.Params().Inherit(parent.Model.Params())
}

// fitAgent trains an agent, which then learns the phrasing of some pairs' targets.
func fitAgent[B any](ctx context.Context, e *execution, a *agent.Agent, objective train.Objective[B], settings config.Train, phrased []model.Pair) (err error) {
	if objective.Validate, err = e.validation(a); err != nil {
		return err
	}
	return fit(ctx, e, objective, e.fineTuning(settings), func(folder string) error {
		a.LearnPhrasing(phrased)
		return a.Save(folder)
	})
}

// fineTuning shortens the training of a stage that has a parent.
func (e *execution) fineTuning(settings config.Train) config.Train {
	if e.Reads(parentRole) == nil {
		return settings
	}
	return train.Shorten(settings, e.settings.Agents.FineTune)
}

// rows reads a task's rows, which a reverse model learns the other way round.
func (e *execution) rows(part run.Input) (corpus.Direction, []corpus.Row, error) {
	rows, err := read[corpus.Row](e.store, part)
	if e.Kind == reverseKind {
		return directionOf(part.Labels).Reverse(), corpus.Reverse(rows), err
	}
	return directionOf(part.Labels), rows, err
}

func (e *execution) pairs(role string) ([]model.Pair, error) {
	tasks, err := e.pairsByTask(role)
	return slices.Concat(tasks...), err
}

func (e *execution) pairsByTask(role string) (tasks [][]model.Pair, err error) {
	for _, part := range e.Reads(role) {
		direction, rows, err := e.rows(part)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, model.NewPairs(direction, rows))
	}
	return tasks, nil
}

// unpaired is as much of a style's unpaired text as Semi uses, if the stage reads it.
func (e *execution) unpaired(style string) ([]string, error) {
	parts := slices.DeleteFunc(e.Reads(unpairedRole), func(part run.Input) bool { return part.Labels["style"] != style })
	lines, err := read[string](e.store, parts...)
	if len(lines) > e.settings.Semi.Lines {
		e.env.Log.Info("using a sample of the unpaired text: see semi.lines", zap.String("style", style), zap.Int("of", len(lines)))
	}
	return corpus.SampleLines(lines, e.settings.Semi.Lines), err
}

func (e *execution) sentences(style string) ([][]text.Token, error) {
	lines, err := e.unpaired(style)
	return text.TokenizeAll(lines), err
}

// backTranslate pairs each line of the target's unpaired text with the reverse model's rewrite of it.
func (e *execution) backTranslate(ctx context.Context) error {
	task := directionOf(e.Labels)
	lines, err := e.unpaired(task.To)
	if err != nil {
		return err
	}
	reverse, err := e.Load(e.Reads(reverseRole)[0].Stage)
	if err != nil {
		return err
	}
	e.env.Log.Info("back-translating", zap.Int("lines", len(lines)))
	options := agent.Options{Seed: e.seed(), DeletionPenalty: e.settings.Decode.DeletionPenalty, KeepUnseen: true, Protect: unprotected,
		Temperature: e.settings.Semi.Temperature}
	options.Sample = options.Temperature > 0
	rewrites, err := reverse.Rewrite(ctx, task.Reverse(), lines, options)
	if err != nil {
		return err
	}
	rows := make([]corpus.Row, len(lines))
	for i, source := range agent.Best(rewrites) {
		rows[i] = corpus.Row{Source: source, References: lines[i : i+1]}
	}
	return run.WriteJSON(filepath.Join(e.folder, pairsFile), rows)
}

// quickOptions are those of a validation: greedy, and in 8 bits for T5 where it trains in 16.
func (e *execution) quickOptions() agent.Options {
	return agent.Options{Protect: unprotected, DeletionPenalty: e.settings.Decode.DeletionPenalty, Int8: e.compute.Precision == "bf16" && libtorch.HasInt8(e.compute.Device)}
}

// validation is the mean over tasks of greedy BLEU on dev, or nil if dev has too few references.
func (e *execution) validation(a *agent.Agent) (func() float64, error) {
	var sets [][]corpus.Row
	var directions []corpus.Direction
	parts, total := e.Reads(string(corpus.Dev)), 0
	if e.Reads(draftsRole) != nil { // the tasks with pairs must not choose for those without
		return nil, nil
	}
	for _, part := range parts {
		direction, rows, err := e.rows(part)
		if err != nil {
			return nil, err
		}
		if corpus.References(rows) != nil {
			rows = corpus.Sample(rows, max(leastValidationRows, mostValidationRows/len(parts)))
			sets, directions, total = append(sets, rows), append(directions, direction), total+len(rows)
		}
	}
	if total < leastValidationRows {
		e.env.Log.Info("dev has too few references to choose a checkpoint by, so the last is kept", zap.Int("rows", total))
		return nil, nil
	}
	return func() (mean float64) {
		for i, rows := range sets {
			// A validation is never cut short, or the run would depend on when it was stopped. So it cannot fail.
			bleu, _ := a.BLEU(context.Background(), directions[i], rows, e.quickOptions())
			mean += bleu / float64(len(sets))
		}
		return mean
	}, nil
}
