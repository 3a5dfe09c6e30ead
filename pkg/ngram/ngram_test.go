package ngram_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"restyle/pkg/ngram"
	"restyle/pkg/text"
)

func TestBigramsMatchArithmeticByHand(t *testing.T) {
	m := ngram.New(text.TokenizeAll([]string{"a b", "a a"}), 2)
	// Bigrams: <a twice; ab, b>, aa and a> once. Their discount is 4/(4+2·1).
	// Words that precede: a 2, b 1, > 2. That discount is 1/(1+2·2). There are four words, with the unseen one.
	const bigram, unigram = 2.0 / 3, 0.2
	unseen := unigram * 3 / 4 / 5
	a, b, end := (2-unigram)/5+unseen, (1-unigram)/5+unseen, (2-unigram)/5+unseen
	for line, want := range map[string]float64{
		"a b": (2 - bigram + bigram*a) / 2 * (1 - bigram + bigram*3*b) / 3 * (1 - bigram + bigram*end),
		"z":   bigram * unseen / 2 * end,
	} {
		if got := math.Exp(m.LogProbability(text.Tokenize(line))); math.Abs(got/want-1) > 1e-12 {
			t.Errorf("p(%s) = %v, want %v", line, got, want)
		}
	}
}

func TestSentencesSumToOne(t *testing.T) {
	m, words := ngram.New(text.TokenizeAll([]string{"a", "a", "", "", "", "a a"}), 3), text.Tokenize("a unseen")
	var sum func(prefix []text.Token) float64
	sum = func(prefix []text.Token) float64 {
		total := math.Exp(m.LogProbability(prefix))
		for _, word := range words {
			if len(prefix) < 14 {
				total += sum(append(prefix, word))
			}
		}
		return total
	}
	if total := sum(nil); total > 1 || total < 0.999 {
		t.Errorf("sentences of up to 14 words have the probability %v", total)
	}
}

func TestATableAgreesWithItsModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sentences := make([][]text.Token, 400)
	for i := range sentences {
		for range random.IntN(9) {
			sentences[i] = append(sentences[i], text.Token{Text: fmt.Sprint(int(4 * random.ExpFloat64())), Join: text.Join(random.IntN(2))})
		}
	}
	for order := 1; order <= ngram.MaxOrder; order++ {
		m := ngram.New(sentences[:200], order)
		table := m.Table()
		for _, sentence := range sentences {
			rounding := 0.05 * float64(order+1) * float64(len(sentence)+1)
			if got, want := table.LogProbability(sentence), m.LogProbability(sentence); math.Abs(got-want) > rounding {
				t.Fatalf("order %d gives %v the log-probability %v, want %v", order, sentence, got, want)
			}
		}
		if !bytes.Equal(table, ngram.New(sentences[:200], order).Table()) {
			t.Errorf("order %d: the same text gave other bytes", order)
		}
	}
}
