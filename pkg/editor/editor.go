// Package editor finds, in unpaired text, which phrases of one style stand for which of another, and rewrites
// sentences by swapping them. Its rough rewrites are the first pairs that an agent learns from.
//
// It treats each style as a cipher of the other: a sentence is drawn from the other style's language model, and some
// phrases are swapped. Expectation-maximisation fits the swaps, starting from phrases that have like neighbours.
package editor

import (
	"context"
	"math"
	"slices"

	"restyle/pkg/critic"
	"restyle/pkg/list"
	"restyle/pkg/text"
)

// Editor rewrites between two styles.
type Editor struct {
	*phrases
	critic    *critic.Critic
	spellings map[string]text.Token
	numbers   [2][]int // each word's number in each style's language model
	rules     [2]map[phrase][]*rule
}

// New learns from the sentences of two styles.
func New(ctx context.Context, sentences text.Styles) (*Editor, error) {
	// More rounds fit the language models better, and keep the meaning worse. So does forgetting the priors.
	const rounds, priorPower, priorScale, leastUses = 3, 0.25, 1.5, 0.2
	folded := sentences.Folded()
	e := &Editor{phrases: countPhrases(folded), critic: critic.New(folded), spellings: commonestSpellings(sentences)}
	for style, model := range e.critic.Models {
		for _, word := range e.words.Entries() {
			e.numbers[style] = append(e.numbers[style], model.Number(word))
		}
	}
	rules := e.proposeRules()
	e.maximise(rules, e.firstUses(rules))
	for range rounds {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		uses := e.expect()
		rules = slices.DeleteFunc(rules, func(r *rule) bool { return uses[r] < leastUses })
		for _, r := range rules {
			uses[r] *= priorScale * math.Pow(r.prior, priorPower)
		}
		e.maximise(rules, uses)
	}
	return e, nil
}

// firstUses shares each phrase's count among its rules by their priors, and takes the geometric mean of the two sides.
func (e *Editor) firstUses(rules []*rule) map[*rule]float64 {
	uses, totals := map[*rule]float64{}, [2]map[phrase]float64{{}, {}}
	for _, r := range rules {
		totals[0][r.sides[0]] += r.prior
		totals[1][r.sides[1]] += r.prior
	}
	for _, r := range rules {
		uses[r] = r.prior * math.Sqrt(e.count(r.sides[0], 0)/totals[0][r.sides[0]]*e.count(r.sides[1], 1)/totals[1][r.sides[1]])
	}
	return uses
}

// maximise sets the channels from how often each rule is used. A phrase stands for others only about as often as its
// style has it in surplus, or a common word such as "my" would explain every marker that fits its place.
func (e *Editor) maximise(rules []*rule, uses map[*rule]float64) {
	const slack = 0.01
	for style := range e.rules {
		totals := map[phrase]float64{}
		for _, r := range rules {
			totals[r.sides[1-style]] += uses[r]
		}
		e.rules[style] = map[phrase][]*rule{}
		for _, r := range rules {
			hidden := r.sides[1-style]
			count := e.count(hidden, 1-style)
			spare := max(slack*count, count-e.count(hidden, style))
			r.channel[style] = math.Log(uses[r] / count * min(1, spare/totals[hidden]))
			e.rules[style][r.sides[style]] = append(e.rules[style][r.sides[style]], r)
		}
	}
}

// expect counts how often each rule is used, as the geometric mean of the two directions. That favours the rules
// which explain both styles.
func (e *Editor) expect() map[*rule]float64 {
	const mostSentences = 10_000
	uses := [2]map[*rule]float64{{}, {}}
	for style, sentences := range e.sentences {
		read := min(len(sentences), mostSentences)
		scale := min(e.sizes[0], e.sizes[1]) / e.sizes[style] * float64(len(sentences)) / float64(read)
		for _, sentence := range list.Spread(sentences, read) {
			paths, total := e.search(sentence, style), 0.0
			for _, p := range paths {
				total += math.Exp(p.score - paths[0].score)
			}
			for _, p := range paths {
				for step := p; step != nil; step = step.before {
					if step.rule != nil {
						uses[style][step.rule] += scale * math.Exp(p.score-paths[0].score) / total
					}
				}
			}
		}
	}
	for r, count := range uses[0] {
		uses[0][r] = math.Sqrt(count * uses[1][r])
	}
	return uses[0]
}
