// Package semi is MAST's semi-supervised agent. Each batch takes one route, drawn at random:
//
//	pairs              source -> Enc_i -> Dec_j -> target
//	denoising          noised target text -> Enc_j -> Dec_j -> that text
//	round trip         source text -> Enc_i -> Dec_j -> a sample -> Enc_j' -> Dec_i -> that text
//	back-translation   a reverse model's rewrite of target text -> Enc_i -> Dec_j -> that text
//
// The paper calls the round trip back-translation, and lacks the last route.
package semi

import (
	"math/rand/v2"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Data is what one task's agent learns from. A route whose text is empty is never drawn.
type Data struct {
	Pairs          []model.Pair
	BackTranslated []model.Pair
	Source, Target [][]text.Token // unpaired
}

func (d Data) direction() corpus.Direction { return d.Pairs[0].Direction }

// unchanged pairs each sentence with itself.
func unchanged(direction corpus.Direction, sentences [][]text.Token) []model.Pair {
	pairs := make([]model.Pair, len(sentences))
	for i, sentence := range sentences {
		pairs[i] = model.Pair{Direction: direction, Source: sentence, Target: sentence}
	}
	return pairs
}

// tagged gives back-translated sources a style of their own, so that a model which reads the source's style does
// not take the reverse model's habits for those of real text.
func (d Data) tagged() []model.Pair {
	pairs := slices.Clone(d.BackTranslated)
	for i := range pairs {
		pairs[i].From += model.BackTranslated
	}
	return pairs
}

func (d Data) toDenoise(s config.Semi) []model.Pair {
	if s.Denoising == 0 {
		return nil
	}
	return unchanged(corpus.Direction{From: d.direction().To, To: d.direction().To}, d.Target)
}

func (d Data) toRoundTrip(s config.Semi) []model.Pair {
	if s.RoundTrip == 0 {
		return nil
	}
	return unchanged(d.direction(), d.Source)
}

// Examples are like those that the agent will meet on its routes, for its vocabulary.
func (d Data) Examples(s config.Semi) []model.Pair {
	return slices.Concat(d.Pairs, d.tagged(), noised(d.toDenoise(s), s.Noise, train.Noise(0, 0)))
}

// ReverseExamples are the same for the round trip's way back. There are none if that route is never drawn.
func (d Data) ReverseExamples(s config.Semi) []model.Pair {
	if len(d.toRoundTrip(s)) == 0 {
		return nil
	}
	return model.Reversed(slices.Concat(d.Pairs, d.toRoundTrip(s)))
}

// Batch is a batch that is on its route: calling it on the worker gives its loss.
type Batch func() train.Loss

type route struct {
	weight   float64
	examples []model.Pair
	prepare  func(pairs []model.Pair, noise *rand.Rand) Batch
	batches  *train.Batches
}

// Objective trains forward on every route, and resolves the automatic settings for them all together.
// reverse is the round trip's way back, and may be nil without that route.
func Objective(forward, reverse *agent.Agent, d Data, s config.Semi, settings config.Train, seed uint64) (train.Objective[Batch], config.Train) {
	groups := []train.Group{{Name: "agent", Params: forward.Model.Params().All()}}
	supervised := func(pairs []model.Pair, noise *rand.Rand) Batch { return forward.LayOut(pairs, noise).Loss }
	routes := []route{{weight: s.Pairs, examples: d.Pairs, prepare: supervised}}
	if s.BackTranslation > 0 && len(d.BackTranslated) > 0 {
		routes = append(routes, route{weight: s.BackTranslation, examples: d.tagged(), prepare: supervised})
	}
	if examples := d.toDenoise(s); len(examples) > 0 {
		denoiser := newDenoiser(forward, s.Noise)
		groups[0].Params = slices.Concat(groups[0].Params, denoiser.encoder)
		routes = append(routes, route{weight: s.Denoising, examples: examples, prepare: denoiser.prepare})
	}
	if examples := d.toRoundTrip(s); len(examples) > 0 {
		groups = append(groups, train.Group{Name: "reverse", Params: reverse.Model.Params().All()})
		routes = append(routes, route{weight: s.RoundTrip, examples: examples, prepare: newRoundTrip(forward, reverse, d, s).prepare})
	}

	var lengths []int
	for _, r := range routes {
		lengths = append(lengths, model.Lengths(r.examples)...)
	}
	settings, _ = train.Plan(settings, lengths, seed)
	weights := make([]float64, len(routes))
	for i, r := range routes {
		routes[i].batches = train.NewBatches(model.Lengths(r.examples), settings.BatchTokens, settings.BatchSentences, seed+uint64(i))
		weights[i] = r.weight * min(1, float64(len(r.examples))/float64(len(d.Pairs))) // or a few lines would swamp the pairs
	}
	draws := newDraws(weights, seed)
	return train.Objective[Batch]{
		Groups: groups,
		Batch: func(index int, part train.Part) Batch {
			drawn, turn := draws.at(index)
			r := routes[drawn]
			return r.prepare(list.Pick(r.examples, part.Of(r.batches.At(turn))), train.Noise(seed, index))
		},
		Loss:       func(b Batch) train.Loss { return b() },
		Repeatable: len(groups) == 1, // the round trip draws samples
	}, train.Stretch(settings, s.Stretch)
}
