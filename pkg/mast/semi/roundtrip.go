package semi

import (
	"math"
	"math/rand/v2"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/ngram"
	"restyle/pkg/train"
)

// roundTrip rewrites source text and reconstructs it. The middle is discrete, so the likelihood trains only
// the way back; the way there learns by policy gradient.
type roundTrip struct {
	forward, reverse *agent.Agent
	target           *ngram.Model // of the target style
	settings         config.Semi
}

func newRoundTrip(forward, reverse *agent.Agent, d Data, s config.Semi) roundTrip {
	const order = 3
	sentences := slices.Clone(d.Target)
	for _, pair := range d.Pairs {
		sentences = append(sentences, pair.Target)
	}
	return roundTrip{forward, reverse, ngram.New(sentences, order), s}
}

// prepare samples half the batch twice, so that each sample has its twin's reward as a baseline.
func (r roundTrip) prepare(pairs []model.Pair, random *rand.Rand) Batch {
	inputs := model.Inputs(pairs[:(len(pairs)+1)/2])
	return func() train.Loss {
		there := r.forward.Sample(inputs, 2, random)
		backBatch := r.reverse.LayOut(model.Reversed(there), random)
		reconstruction := backBatch.LogLikelihoods()
		loss := train.Loss{Sums: []train.Tensor{{}, reconstruction.Sum().Neg()}, Count: backBatch.Tokens}
		if r.settings.Reward > 0 {
			sampled := r.forward.LayOut(there, random).LogLikelihoods()
			advantage := sampled.Worker().Floats(advantages(r.rewards(there, reconstruction.Doubles())))
			loss.Sums[0] = sampled.Mul(advantage).Sum().Scale(-r.settings.Reward)
		}
		return loss
	}
}

// rewards weighs how like the target style each sample is against how well the source is recovered from it.
// Both are in nats a token.
func (r roundTrip) rewards(samples []model.Pair, reconstruction []float64) []float64 {
	rewards, share := make([]float64, len(samples)), r.settings.Fluency
	for i, pair := range samples {
		fluency := r.target.LogProbability(pair.Target) / float64(len(pair.Target)+1)
		rewards[i] = share*fluency + (1-share)*reconstruction[i]/float64(len(pair.Source)+1)
	}
	return rewards
}

// advantages is how far each reward is above its twin's, scaled to a root mean square of one.
func advantages(rewards []float64) []float32 {
	squares := 0.0
	for i, reward := range rewards {
		gap := reward - rewards[i^1]
		squares += gap * gap
	}
	spread, scaled := max(math.Sqrt(squares/float64(len(rewards))), 1e-3), make([]float32, len(rewards))
	for i, reward := range rewards {
		scaled[i] = float32((reward - rewards[i^1]) / spread)
	}
	return scaled
}
