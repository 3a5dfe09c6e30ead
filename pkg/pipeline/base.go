package pipeline

import (
	"context"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// taskExamples reads what each of the stage's tasks learns from: its pairs, or its couple's drafts.
func (e *execution) taskExamples() (tasks [][]model.Pair, err error) {
	if tasks, err = e.pairsByTask(string(corpus.Train)); err != nil {
		return nil, err
	}
	for _, input := range e.Reads(draftsRole) {
		drafts, err := read[draft](e.store, input)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, examples(drafts))
	}
	return tasks, nil
}

// trainJointly trains one model on the examples of all the stage's tasks.
func (e *execution) trainJointly(ctx context.Context) error {
	tasks, err := e.taskExamples()
	if err != nil {
		return err
	}
	pairs := slices.Concat(tasks...)
	a, err := e.newAgent(pairs, parentRole)
	if err != nil {
		return err
	}
	objective, settings := a.PairsObjective(pairs, e.settings.Train, e.seed())
	if e.Kind == reverseKind { // which only samples, and so has no use for phrasing
		pairs = nil
	}
	return fitAgent(ctx, e, a, objective, settings, pairs)
}

// pretrain is ST²'s pretraining: one model learns to rebuild the sentences of all the tasks, and nothing else.
func (e *execution) pretrain(ctx context.Context) error {
	const noise = 0.1 // for a model that attends to its source, which would otherwise have nothing to learn
	tasks, err := e.taskExamples()
	if err != nil {
		return err
	}
	pairs, random := slices.Concat(tasks...), train.Noise(e.seed(), -1)
	for i, pair := range pairs {
		if e.settings.Model.LearnsPairs() {
			pairs[i].Source = text.Corrupt(pair.Target, noise, random)
		}
	}
	a, err := e.newAgent(pairs, parentRole)
	if err != nil {
		return err
	}
	objective, settings := a.PairsObjective(pairs, e.settings.Train, e.seed())
	objective.Loss, settings.WeightDecay = agent.PairBatch.Likelihood, 0 // decay would erase the layers that it does not use
	return fit(ctx, e, objective, settings, a.Save)
}

// metaLearn trains a model from which a few steps lead to any of the stage's tasks.
func (e *execution) metaLearn(ctx context.Context) error {
	tasks, err := e.taskExamples()
	if err != nil {
		return err
	}
	a, err := e.newAgent(slices.Concat(tasks...), parentRole)
	if err != nil {
		return err
	}
	objective, settings := a.MetaObjective(tasks, e.settings.Meta, e.settings.Train, e.seed())
	if e.Reads(parentRole) != nil {
		settings.LearningRate *= e.settings.Agents.FineTune
	}
	return fit(ctx, e, objective, settings, a.Save)
}
