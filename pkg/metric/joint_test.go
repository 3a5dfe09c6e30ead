package metric_test

import (
	"math"
	"testing"

	"restyle/pkg/metric"
	"restyle/pkg/ngram"
	"restyle/pkg/text"
)

func TestJointAndPerplexityByHand(t *testing.T) {
	// Each of a, b and the end is counted twice, and the discount is 1/(1+2·3). The unseen word is a fourth kind.
	model := ngram.New(text.TokenizeAll([]string{"a b", "a b"}), 1)
	unseen := 3.0 / 7 / 4 / 6
	seen := (2-1.0/7)/6 + unseen
	if got, want := metric.Perplexity([]string{"A b", "z"}, model), math.Pow(math.Pow(seen, 4)*unseen, -0.2); math.Abs(got-want) > 1e-9 {
		t.Errorf("the perplexity is %v, want %v", got, want)
	}
	// Only the first line has style and content at once. The last is all there, but unknown to its target's model.
	other := ngram.New(text.TokenizeAll([]string{"c d", "c d"}), 1)
	got := metric.Joint([]string{"a b", "a b", "a b", "c"}, []string{"a b", "a b", "xyz", "c"}, []float64{1, 0, 1, 1}, other, model)
	if want := (100 + 100*math.Sqrt(unseen/seen)) / 4; math.Abs(got-want) > 1e-9 {
		t.Errorf("the joint score is %v, want %v", got, want)
	}
}
