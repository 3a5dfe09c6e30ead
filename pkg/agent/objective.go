package agent

import (
	"context"
	"math/rand/v2"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/metric"
	"restyle/pkg/model"
	"restyle/pkg/train"
)

// PairBatch is pairs laid out for an agent's model, and the number of tokens in their targets.
type PairBatch struct {
	model.Batch
	Tokens int
}

// PairsObjective is maximum likelihood on pairs. It also resolves the automatic settings for them.
func (a *Agent) PairsObjective(pairs []model.Pair, settings config.Train, seed uint64) (train.Objective[PairBatch], config.Train) {
	lengths := make([]int, len(pairs))
	for i, pair := range pairs {
		lengths[i] = libtorch.Bucket(pair.Length())
	}
	settings, batches := train.Plan(settings, lengths, seed)
	return train.Objective[PairBatch]{
		Groups: []train.Group{{Name: "agent", Params: a.Model.Params().All()}},
		Batch: func(index int) PairBatch {
			var chosen []model.Pair
			layout, tokens := model.Layout{Noise: rand.New(rand.NewPCG(^seed, uint64(index)))}, 0
			for _, i := range batches.At(index) {
				chosen, tokens = append(chosen, pairs[i]), tokens+len(pairs[i].Target)+1
				layout.Length = max(layout.Length, lengths[i])
			}
			return PairBatch{a.Model.Prepare(chosen, layout), tokens}
		},
		Loss: func(b PairBatch) train.Loss {
			return train.Loss{Sums: []train.Tensor{b.LogLikelihoods().Sum().Neg()}, Count: b.Tokens}
		},
	}, settings
}

// BLEU rewrites rows that have references, and scores the result.
func (a *Agent) BLEU(ctx context.Context, direction corpus.Direction, rows []corpus.Row, options Options) (float64, error) {
	rewrites, err := a.Rewrite(ctx, direction, corpus.Sources(rows), options)
	if err != nil {
		return 0, err
	}
	return metric.BLEU(Best(rewrites), corpus.References(rows), metric.Options{Tokenizer: metric.Auto}), nil
}
