package pipeline

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/critic"
	"restyle/pkg/dualrl"
	"restyle/pkg/model"
	"restyle/pkg/run"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// trainRound trains a couple's agent on drafts or, for DualRL, goes on from there by reinforcement.
func (e *execution) trainRound(ctx context.Context) error {
	drafts, err := read[draft](e.store, e.Reads(draftsRole)...)
	lines, linesErr := read[[]string](e.store, e.Reads(sentencesRole)...)
	if err := errors.Join(err, linesErr); err != nil {
		return err
	}
	pairs, sentences := examples(drafts), text.TokenizeStyles([2][]string(lines))
	a, err := e.newAgent(pairs, parentRole)
	if err != nil {
		return err
	}
	if e.settings.Guided() && a.Pretrained() { // whose greedy rewrites say nothing of how well it fills gaps, so it keeps its last weights
		objective, settings := a.PairsObjective(append(pairs, a.FillFor(sentences, train.Noise(e.seed(), -1))...), e.settings.Train, e.seed())
		return fit(ctx, e, objective, e.fineTuning(settings), a.Save)
	} else if e.settings.Guided() {
		a.GuideBy(sentences)
	}
	if len(a.Model.Params().All()) == 0 {
		return a.Save(e.folder)
	}
	validate, err := e.validationWithoutReferences(a, sentences, pairs)
	if err != nil {
		return err
	}
	save := func(folder string) error {
		a.Settle(pairs)
		return a.Save(folder)
	}
	if e.Kind == dualKind {
		const rateShare = 0.1 // a policy gradient is noisy, and could undo what round 0 taught
		objective, settings := dualrl.Objective(a, sentences, e.settings.Train, e.seed())
		objective.Validate, settings.LearningRate = validate, rateShare*settings.LearningRate
		settings = train.Stretch(settings, e.settings.Agents.FineTune)
		return fit(ctx, e, objective, e.fineTuning(settings), save)
	}
	objective, settings := a.PairsObjective(pairs, e.settings.Train, e.seed())
	objective.Validate = validate
	return fit(ctx, e, objective, e.fineTuning(settings), save)
}

// validationWithoutReferences is the mean over tasks of the critic's joint score for greedy rewrites of dev's
// sources, or nil if they are too few.
func (e *execution) validationWithoutReferences(a *agent.Agent, sentences text.Styles, pairs []model.Pair) (func() float64, error) {
	const mostRows = 250
	var sets [2][]string // by the slot that they are to be rewritten into
	for _, part := range e.Reads(string(corpus.Dev)) {
		direction, rows, err := e.rows(part)
		if err != nil {
			return nil, err
		}
		sets[model.SlotOf(model.Slotted(direction).To)] = corpus.Sources(corpus.Sample(rows, mostRows))
	}
	total := len(sets[0]) + len(sets[1])
	if total < leastValidationRows {
		e.env.Log.Info("dev has too few lines to choose a checkpoint by, so the last is kept", zap.Int("rows", total))
		return nil, nil
	}
	c := critic.New(sentences.Folded())
	return func() (mean float64) {
		a.Settle(pairs)
		for slot, sources := range sets {
			// A validation is never cut short, so it cannot fail.
			rewrites, _ := a.Rewrite(context.Background(), model.Towards(slot), sources, e.quickOptions())
			mean += c.Joint(agent.Best(rewrites), sources, slot) * float64(len(sources)) / float64(total)
		}
		return mean
	}, nil
}

// CriticScores gives the score that chooses checkpoints without references, for the outputs of a task's score stage,
// and for copying their sources.
func CriticScores(r *run.Run, task corpus.Direction, outputs []string) (scores [2]float64, err error) {
	dev, err := Rows(r, task, corpus.Dev)
	if err != nil {
		return scores, err
	}
	var lines [][]string
	for _, stage := range r.Stages {
		if stage.Kind == draftKind && coupleOf(stage.Labels) == task.Styles() && lines == nil {
			lines, err = read[[]string](r.Store(), run.Input{Stage: stage.ID, File: sentencesFile})
		}
	}
	if lines == nil && err == nil { // a task with pairs
		var pairs []corpus.Row
		pairs, err = Rows(r, task, corpus.Train)
		if lines = [][]string{corpus.Sources(pairs), corpus.Targets(pairs)}; task.From > task.To {
			slices.Reverse(lines)
		}
	}
	if err != nil {
		return scores, err
	}
	c, sources := critic.New(text.TokenizeStyles([2][]string(lines)).Folded()), corpus.Sources(corpus.Sample(dev, mostScoredRows))
	slot := model.SlotOf(model.Slotted(task).To)
	return [2]float64{c.Joint(outputs, sources, slot), c.Joint(sources, sources, slot)}, nil
}
