// Package dualrl is the dual reinforcement learning of Luo et al. (2019). A sampled rewrite is rewarded for having
// the target style and for leading back to its source. Teacher forcing on back-translations, ever rarer, keeps
// the output fluent.
package dualrl

import (
	"math"

	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/critic"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

const (
	beta = 0.5 // of the harmonic mean: below 1 it leans to content
	// Teacher forcing comes at every step at first, and this many steps apart at the end.
	lastInterval = 10
	samples      = 2 // of each source, each of which has the other's reward as its baseline
)

// Batch gives its loss when it is called on the worker.
type Batch func() train.Loss

// Objective trains an agent that rewrites both ways between two slots, on their sentences.
func Objective(a *agent.Agent, sentences text.Styles, settings config.Train, seed uint64) (train.Objective[Batch], config.Train) {
	var all []model.Pair
	for style, own := range sentences {
		for _, sentence := range own {
			all = append(all, model.Pair{Direction: model.Towards(1 - style), Source: sentence})
		}
	}
	c := critic.New(sentences.Folded())
	settings, batches := train.Plan(settings, model.Lengths(all), seed)
	return train.Objective[Batch]{
		Groups: a.Groups(),
		Batch: func(index int, part train.Part) Batch {
			inputs, random := model.Inputs(list.Pick(all, part.Of(batches.At(index)))), train.Noise(seed, index)
			forced := random.Float64()*math.Pow(lastInterval, float64(index)/float64(settings.Steps*settings.Accumulate)) < 1
			return func() train.Loss {
				there := a.Sample(inputs[:(len(inputs)+1)/samples], samples, random)
				thereBatch, backBatch := a.LayOut(there, random), a.LayOut(model.Reversed(there), random)
				sampled, recovered := thereBatch.LogLikelihoods(), backBatch.LogLikelihoods()
				loss := sampled.Mul(sampled.Worker().Floats(advantages(c, there, recovered.Doubles()))).Sum().Neg()
				if forced {
					loss = loss.Sub(recovered.Sum())
				}
				return train.Loss{Sums: []train.Tensor{loss}, Count: backBatch.Tokens}
			}
		},
		Loss: func(b Batch) train.Loss { return b() },
	}, settings
}

// reward is the weighted harmonic mean of a rewrite's style and content, each from 0 to 1.
func reward(style, content float64) float64 {
	return (1 + beta*beta) * content * style / max(beta*beta*content+style, 1e-12)
}

// advantages takes as a sample's content the mean probability of a source word on the way back.
func advantages(c *critic.Critic, there []model.Pair, recovered []float64) []float32 {
	rewards, gaps := make([]float64, len(there)), make([]float32, len(there))
	for i, pair := range there {
		style := critic.Sigmoid(c.Margin(text.Folded(pair.Target), model.SlotOf(pair.To)))
		rewards[i] = reward(style, math.Exp(recovered[i]/float64(len(pair.Source)+1)))
	}
	for i := range gaps {
		gaps[i] = float32(rewards[i] - rewards[i^1])
	}
	return gaps
}
