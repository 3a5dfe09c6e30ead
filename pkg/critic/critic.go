// Package critic is what the training text alone says about a rewrite: whether it has its style, and whether it
// reads like that style's text. It guides training and decoding, so it is never a judge of the result.
package critic

import (
	"math"
	"math/rand/v2"
	"slices"

	"restyle/pkg/metric"
	"restyle/pkg/ngram"
	"restyle/pkg/text"
)

// order is that of the language models.
const order = 3

// Critic is a logistic regression on words and pairs of words, and a language model of each style.
// It takes folded sentences.
type Critic struct {
	Models   [2]*ngram.Model
	features *text.Vocabulary[feature]
	words    [2]text.Counter[text.Token]
	sizes    [2]float64 // in words
	weights  []float64  // positive for the second style
}

// feature is a word with the one before it, or with none. The zero feature is in every sentence.
type feature struct{ before, word text.Token }

func featuresOf(sentence []text.Token) []feature {
	features, before := make([]feature, 1, 2*len(sentence)+2), text.Start
	for _, word := range sentence {
		features, before = append(features, feature{word: word}, feature{before, word}), word
	}
	return append(features, feature{before, text.End})
}

// New learns from the folded sentences of two styles.
func New(sentences text.Styles) *Critic {
	var counts [2]text.Counter[feature]
	c := &Critic{features: text.NewVocabulary(feature{})}
	for style, own := range sentences {
		c.Models[style] = ngram.New(own, order)
		for _, sentence := range own {
			for _, word := range sentence {
				c.words[style].Add(word)
				c.sizes[style]++
			}
			for _, f := range featuresOf(sentence) {
				if counts[style].Add(f); counts[0].Count(f)+counts[1].Count(f) > 1 {
					c.features.Add(f)
				}
			}
		}
	}
	// A feature learns at the rate of its naive Bayes ratio, which says more than a regression can learn from few sentences.
	ratios, sizes := make([]float64, c.features.Len()), float64(len(sentences[1]))/float64(len(sentences[0]))
	for i, f := range c.features.Entries() {
		ratios[i] = math.Abs(math.Log((float64(counts[1].Count(f))/sizes + 1) / (float64(counts[0].Count(f)) + 1)))
	}
	ratios[0] = 1
	c.fit(sentences, ratios)
	return c
}

// fit is stochastic gradient descent, on as many sentences of each style. Its few passes keep the weights small.
func (c *Critic) fit(sentences text.Styles, scales []float64) {
	const passes, firstRate, leastSteps, mostScale = 5, 0.05, 2000, 3
	var numbered [2][][]int
	for style, own := range sentences {
		for _, sentence := range own {
			numbered[style] = append(numbered[style], c.numbers(sentence))
		}
	}
	c.weights = make([]float64, len(scales))
	random, steps := rand.New(rand.NewPCG(0, 0)), max(leastSteps, passes*(len(numbered[0])+len(numbered[1])))
	for step := range steps {
		style := step % 2
		numbers := numbered[style][random.IntN(len(numbered[style]))]
		move := (float64(style) - Sigmoid(c.sum(numbers))) * firstRate * (1 - float64(step)/float64(steps))
		for _, n := range numbers {
			c.weights[n] += move * min(scales[n], mostScale)
		}
	}
}

func (c *Critic) numbers(sentence []text.Token) (numbers []int) {
	for _, f := range featuresOf(sentence) {
		if n, known := c.features.Find(f); known {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (c *Critic) sum(numbers []int) (total float64) {
	for _, n := range numbers {
		total += c.weights[n]
	}
	return total
}

// Margin is the log-odds that a sentence has a style rather than the other.
func (c *Critic) Margin(sentence []text.Token, style int) float64 {
	return float64(2*style-1) * c.sum(c.numbers(sentence))
}

// Leaning is what one word, wherever it stands, adds to a style's Margin.
func (c *Critic) Leaning(word text.Token, style int) float64 {
	if n, known := c.features.Find(feature{word: word}); known && n > 0 {
		return float64(2*style-1) * c.weights[n]
	}
	return 0
}

// CommonShare is the share of all words above which one is too common to say much about a sentence's subject.
const CommonShare = 0.004

// Content is 1 for a word that says what a sentence of a style is about, and 0 for one that is common or that only
// marks the style.
func (c *Critic) Content(word text.Token, style int) float64 {
	const marksStyle = 2 // the logarithm of how many times commoner it then is in that style
	least := min(c.sizes[0], c.sizes[1])
	count := func(style int) float64 { return float64(c.words[style].Count(word)) * least / c.sizes[style] }
	if count(0)+count(1) >= CommonShare*2*least {
		return 0
	}
	return min(1, max(0, marksStyle-math.Log((count(style)+1)/(count(1-style)+1))))
}

// Joint is the joint score that the critic gives rewrites into a style. It needs no references.
func (c *Critic) Joint(rewrites, sources []string, style int) float64 {
	styled := make([]float64, len(rewrites))
	for i, rewrite := range rewrites {
		styled[i] = Sigmoid(c.Margin(text.Folded(text.Tokenize(rewrite)), style))
	}
	return metric.Joint(rewrites, sources, styled, c.Models[1-style], c.Models[style])
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(margin float64) float64 { return 1 / (1 + math.Exp(-margin)) }
