package agent

import (
	"context"
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/meta"
	"restyle/pkg/metric"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/train"
)

// PairBatch is pairs laid out for an agent's model, and the number of tokens in their targets.
type PairBatch struct {
	model.Batch
	Tokens int
}

// LayOut makes a training batch. It may run on any goroutine.
func (a *Agent) LayOut(pairs []model.Pair, noise *rand.Rand) PairBatch {
	return a.layOutAt(1, pairs, noise)
}

func (a *Agent) layOutAt(progress float64, pairs []model.Pair, noise *rand.Rand) PairBatch {
	tokens := 0
	for _, pair := range pairs {
		tokens += len(pair.Target) + 1
	}
	return PairBatch{a.Model.Prepare(pairs, model.Layout{Noise: noise, Length: slices.Max(model.Lengths(pairs)), Progress: progress}), tokens}
}

// Likelihood is the batch's negative log-likelihood, as the loss of the first of Groups.
func (b PairBatch) Likelihood() train.Loss {
	return train.Loss{Sums: []train.Tensor{b.LogLikelihoods().Sum().Neg()}, Count: b.Tokens}
}

// Loss is what each of Groups descends: Likelihood, unless the model plays a game.
func (b PairBatch) Loss() train.Loss {
	game, plays := b.Batch.(model.GameBatch)
	if !plays {
		return b.Likelihood()
	}
	own, adversaries := game.Losses()
	return train.Loss{Sums: []train.Tensor{own, adversaries}, Count: b.Tokens}
}

// Groups lists the model's own parameters, then its adversaries' if it has any.
func (a *Agent) Groups() []train.Group {
	groups := []train.Group{{Name: "agent", Params: slices.Clone(a.Model.Params().All())}}
	var others []*nn.Param
	if settler, settles := a.Model.(model.Settler); settles {
		others = settler.Statistics()
	}
	if game, plays := a.Model.(model.Game); plays {
		groups, others = append(groups, train.Group{Name: "adversaries", Params: game.Adversaries()}), append(others, game.Adversaries()...)
	}
	groups[0].Params = slices.DeleteFunc(groups[0].Params, func(p *nn.Param) bool { return slices.Contains(others, p) })
	return groups
}

// Settle brings any statistics that the model keeps up to date with its weights.
func (a *Agent) Settle(examples []model.Pair) {
	if settler, settles := a.Model.(model.Settler); settles {
		settler.Settle(examples)
	}
}

// PairsObjective descends the model's Loss on pairs. It also resolves the automatic settings for them.
func (a *Agent) PairsObjective(pairs []model.Pair, settings config.Train, seed uint64) (train.Objective[PairBatch], config.Train) {
	settings, batches := train.Plan(settings, model.Lengths(pairs), seed)
	return train.Objective[PairBatch]{
		Groups: a.Groups(),
		Batch: func(index int, part train.Part) PairBatch {
			progress := float64(index) / float64(settings.Steps*settings.Accumulate)
			return a.layOutAt(progress, list.Pick(pairs, part.Of(batches.At(index))), train.Noise(seed, index))
		},
		Loss: PairBatch.Loss, Repeatable: true,
	}, settings
}

// MetaObjective is MAML over tasks, each of which is a list of pairs.
func (a *Agent) MetaObjective(tasks [][]model.Pair, s config.Meta, settings config.Train, seed uint64) (train.Objective[meta.Episode[PairBatch]], config.Train) {
	dealer := func(pairs []model.Pair) func(int, float64, train.Part) PairBatch {
		seed++
		batches, seed := train.NewBatches(model.Lengths(pairs), 0, s.Batch, seed), seed
		return func(turn int, progress float64, part train.Part) PairBatch {
			return a.layOutAt(progress, list.Pick(pairs, part.Of(batches.At(turn))), train.Noise(seed, turn))
		}
	}
	var sets []meta.Task[PairBatch]
	for _, pairs := range tasks {
		support, query := meta.Divide(pairs, s, seed)
		sets = append(sets, meta.Task[PairBatch]{Support: dealer(support), Query: dealer(query)})
	}
	objective, settings := meta.Objective(a.Groups(), PairBatch.Loss, sets, s, settings)
	objective.Repeatable = true
	return objective, settings
}

// Sample draws count rewrites of each input, as pairs, in the middle of a training step.
func (a *Agent) Sample(inputs []model.Input, count int, seeds *rand.Rand) (pairs []model.Pair) {
	w, requests := a.worker(), make([]search.Request, len(inputs))
	for i, input := range inputs {
		requests[i] = search.Request{Limit: int(float64(a.limit(len(a.spell(input.Source)))) / headroom), Seed: seeds.Uint64()}
	}
	defer a.Model.Params().Freeze()()
	w.In(libtorch.Mode{}, func() {
		state, lexicons := a.Model.Start(inputs, 0)
		for i, samples := range search.Run(w, state, requests, search.Options{Sample: true, NBest: count}) {
			// Weights that are no longer finite give none, and the trainer is to report that.
			for _, sample := range append(samples, make([]search.Hypothesis, count-len(samples))...) {
				pairs = append(pairs, model.Pair{Input: inputs[i], Target: a.words(lexicons[i].Tokens(sample.Tokens))})
			}
		}
	})
	return pairs
}

// BLEU rewrites rows that have references, and scores the result.
func (r *Rewriter) BLEU(ctx context.Context, direction corpus.Direction, rows []corpus.Row, options Options) (float64, error) {
	rewrites, err := r.Rewrite(ctx, direction, corpus.Sources(rows), options)
	if err != nil {
		return 0, err
	}
	return metric.BLEU(Best(rewrites), corpus.References(rows), metric.Options{Tokenizer: metric.Auto}), nil
}
