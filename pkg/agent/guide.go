package agent

import (
	"slices"
	"sync"

	"restyle/pkg/critic"
	"restyle/pkg/model"
	"restyle/pkg/probe"
	"restyle/pkg/protect"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// guide steers a model that rewrites both ways between two slots. The model alone tends to play safe and copy.
type guide struct {
	model  model.Model
	critic func() *critic.Critic
}

// The guide's weights, in nats beside the rewrite's own log-likelihood.
const (
	biasWeight, leastLeaning = 2, 0.7
	styleWeight              = 5.5
	backWeight               = 0.15
	fluencyWeight, wordBonus = 0.6, 4 // about a word's cost, or the language model would prefer the shortest
	changeCost, contentCost  = 1.3, 3
)

func newGuide(m model.Model, sentences text.Styles) *guide {
	return &guide{m, sync.OnceValue(func() *critic.Critic { return critic.New(sentences.Folded()) })}
}

// bias holds back the source's words that lean to its own style, so that the search tries others in their place.
// Those that the guard would only put back are spared.
func (g *guide) bias(input model.Input, lexicon text.Lexicon, guard *protect.Guard, strength float64) (biases []search.Bias) {
	for i, word := range text.Folded(input.Source) {
		if guard.Holds(input.Source, i) {
			continue
		}
		leaning := g.critic().Leaning(word, model.SlotOf(input.From)) - leastLeaning
		for in := range text.Case(text.Cases) {
			id, found := lexicon.Find(input.Source[i].In(in))
			if found && leaning > 0 && !slices.ContainsFunc(biases, func(b search.Bias) bool { return b.Token == id }) {
				biases = append(biases, search.Bias{Token: id, Value: float32(-strength * biasWeight * leaning)})
			}
		}
	}
	return biases
}

// rerank keeps the wanted number of each piece's rewrites. The best is likely given its source, leads back to that
// source, reads like the target style, convinces the critic, and changes little else.
func (g *guide) rerank(inputs []model.Input, pieces []*piece, strength float64, wanted int) {
	var pairs []model.Pair
	for i, p := range pieces {
		for _, output := range p.outputs {
			pairs = append(pairs, model.Pair{Input: inputs[i], Target: output})
		}
	}
	there, back := logLikelihoods(g.model, pairs), logLikelihoods(g.model, model.Reversed(pairs))
	for i, p := range pieces {
		c, to, source := g.critic(), model.SlotOf(inputs[i].To), text.Folded(inputs[i].Source)
		for n, output := range p.outputs {
			output = text.Folded(output)
			fluency, style := c.Models[to].LogProbability(output)+wordBonus*float64(len(output)), probe.LogSigmoid(c.Margin(output, to))
			changes := g.costOfOwnWords(source, output, 1-to) + g.costOfOwnWords(output, source, to)
			p.rewrites[n].Score = there[n] + backWeight*back[n] + fluencyWeight*fluency + strength*styleWeight*style - changes
		}
		there, back = there[len(p.outputs):], back[len(p.outputs):]
		p.keepBest(wanted)
	}
}

// costOfOwnWords prices the words of a sentence in a style that its other version lacks.
func (g *guide) costOfOwnWords(sentence, other []text.Token, style int) (cost float64) {
	for _, word := range sentence {
		if !slices.Contains(other, word) {
			cost += changeCost + contentCost*g.critic().Content(word, style)
		}
	}
	return cost
}
