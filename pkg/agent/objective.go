package agent

import (
	"context"
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/metric"
	"restyle/pkg/model"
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
	tokens := 0
	for _, pair := range pairs {
		tokens += len(pair.Target) + 1
	}
	return PairBatch{a.Model.Prepare(pairs, model.Layout{Noise: noise, Length: slices.Max(model.Lengths(pairs))}), tokens}
}

// Loss is the batch's negative log-likelihood.
func (b PairBatch) Loss() train.Loss {
	return train.Loss{Sums: []train.Tensor{b.LogLikelihoods().Sum().Neg()}, Count: b.Tokens}
}

// PairsObjective is maximum likelihood on pairs. It also resolves the automatic settings for them.
func (a *Agent) PairsObjective(pairs []model.Pair, settings config.Train, seed uint64) (train.Objective[PairBatch], config.Train) {
	settings, batches := train.Plan(settings, model.Lengths(pairs), seed)
	return train.Objective[PairBatch]{
		Groups: []train.Group{{Name: "agent", Params: a.Model.Params().All()}},
		Batch: func(index int) PairBatch {
			return a.LayOut(list.Pick(pairs, batches.At(index)), train.Noise(seed, index))
		},
		Loss: PairBatch.Loss,
	}, settings
}

// Sample draws count rewrites of each input, as pairs, in the middle of a training step.
func (a *Agent) Sample(inputs []model.Input, count int, seeds *rand.Rand) (pairs []model.Pair) {
	w, requests := a.worker(), make([]search.Request, len(inputs))
	for i, input := range inputs {
		requests[i] = search.Request{Limit: int(float64(a.limit(len(input.Source))) / headroom), Seed: seeds.Uint64()}
	}
	defer a.Model.Params().Freeze()()
	w.In(libtorch.Mode{}, func() {
		state, lexicons := a.Model.Start(inputs, 0)
		for i, samples := range search.Run(w, state, requests, search.Options{Sample: true, NBest: count}) {
			for _, sample := range samples {
				pairs = append(pairs, model.Pair{Input: inputs[i], Target: lexicons[i].Tokens(sample.Tokens)})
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
