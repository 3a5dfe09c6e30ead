// Package ngram is a language model with interpolated Kneser-Ney smoothing.
package ngram

import (
	"math"
	"slices"

	"restyle/pkg/text"
)

// MaxOrder is the longest n-gram that a model can count.
const MaxOrder = 4

// gram is word numbers, latest first, padded with zeros.
type gram [MaxOrder]int32

func (g gram) latest(n int) (shorter gram) {
	copy(shorter[:n], g[:])
	return shorter
}

func (g gram) history() gram {
	g[0] = 0
	return g
}

// level holds the n-grams of one order. Below the highest, a count is of the different words that precede one.
type level struct {
	counts    map[gram]int
	histories map[gram]followers
	discount  float64
}

type followers struct{ total, kinds int }

// Model gives sentences their probability. All the words that it has not seen share one word's.
type Model struct {
	words  *text.Vocabulary[text.Token]
	levels []level // unigrams first
}

// New counts the n-grams of the sentences.
func New(sentences [][]text.Token, order int) *Model {
	m := &Model{words: text.NewVocabulary(text.Unknown, text.Start, text.End), levels: make([]level, order)}
	counts := map[gram]int{}
	for _, sentence := range sentences {
		for _, g := range m.grams(sentence) {
			counts[g]++
		}
	}
	for n := order - 1; n >= 0; n-- {
		l, shorter := level{counts: counts, histories: map[gram]followers{}}, map[gram]int{}
		var ofCount [3]float64
		for g, count := range counts {
			f := l.histories[g.history()]
			l.histories[g.history()] = followers{f.total + count, f.kinds + 1}
			if shorter[g.latest(n)]++; count <= 2 {
				ofCount[count]++
			}
		}
		// Ney's estimate. With no n-gram seen only once it would leave nothing for the unseen.
		l.discount = max(ofCount[1], 1) / (max(ofCount[1], 1) + 2*ofCount[2])
		m.levels[n], counts = l, shorter
	}
	return m
}

// grams numbers the words of a sentence, and lists the n-gram that ends at each, and at its End.
func (m *Model) grams(sentence []text.Token) (grams []gram) {
	var g gram
	for i := range m.levels {
		g[i] = int32(m.words.ID(text.Start))
	}
	for _, token := range append(slices.Clip(sentence), text.End) {
		copy(g[1:len(m.levels)], g[:])
		g[0] = int32(m.words.Add(token))
		grams = append(grams, g)
	}
	return grams
}

// History is the words that the next one depends on.
type History struct{ words gram }

// Start is the history of a sentence's first word.
func (m *Model) Start() (h History) {
	for i := range len(m.levels) - 1 {
		h.words[i] = int32(m.words.ID(text.Start))
	}
	return h
}

// Number is what Read takes for a token.
func (m *Model) Number(token text.Token) int { return m.words.ID(token) }

// Read returns the history after a word, and the word's log-probability.
func (m *Model) Read(h History, word int) (History, float64) {
	whole := gram{int32(word)}
	copy(whole[1:], h.words[:])
	return History{whole.latest(len(m.levels) - 1)}, m.logProbability(whole, len(m.levels))
}

// logProbability is that of a gram's latest word, by the n-grams up to an order.
func (m *Model) logProbability(whole gram, order int) float64 {
	p := 1 / float64(m.words.Len()-1) // Start never follows anything
	for n, l := range m.levels[:order] {
		g := whole.latest(n + 1)
		f, seen := l.histories[g.history()]
		if !seen {
			break
		}
		p = (max(float64(l.counts[g])-l.discount, 0) + l.discount*float64(f.kinds)*p) / float64(f.total)
	}
	return math.Log(p)
}

// LogProbability is that of the sentence and its End.
func (m *Model) LogProbability(sentence []text.Token) (total float64) {
	h := m.Start()
	for _, token := range append(slices.Clip(sentence), text.End) {
		var logProbability float64
		h, logProbability = m.Read(h, m.Number(token))
		total += logProbability
	}
	return total
}

// Surprise is a sentence's mean negative log-probability: the logarithm of its perplexity.
func (m *Model) Surprise(sentence []text.Token) float64 {
	return -m.LogProbability(sentence) / float64(len(sentence)+1)
}
