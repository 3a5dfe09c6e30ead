package rescore_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"restyle/pkg/metric"
	"restyle/pkg/rescore"
	"restyle/pkg/text"
)

func TestFeaturesByHand(t *testing.T) {
	rewrites := text.TokenizeAll([]string{"The fox ran", "the dog ran far off"})
	// The n-grams cost 30 for 10 words and ends, which is 3 each.
	got := rescore.Describe(text.Tokenize("the fox ran"), rewrites, []float64{-1, -2, -9}, []float64{-3, -4, -9}, []float64{-14, -16, -9})
	if want := []rescore.Features{{-1, -3, 3, 0, -14 + 4*3}, {-2, -4, 5, 1, -16 + 6*3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFitLearnsWhichAgentToTrust(t *testing.T) {
	for trusted := range 2 {
		random, pools := rand.New(rand.NewPCG(1, 2)), []rescore.Pool{{}}
		for i := range 200 {
			right := fmt.Sprint("sentence ", i, " has the right words in it")
			var good, bad rescore.Features
			good[trusted], good[1-trusted] = 1+random.Float64(), -4*random.Float64() // the other agent prefers the wrong one
			pools = append(pools, rescore.Pool{Texts: []string{right, fmt.Sprint("sentence ", i, " has some wrong ones in it")}, Features: []rescore.Features{good, bad}, References: []string{right}})
		}
		weights := rescore.Fit(pools, metric.Options{Tokenizer: metric.WMT})
		for _, p := range pools[1:] {
			if weights.Score(p.Features[0]) <= weights.Score(p.Features[1]) {
				t.Fatalf("the weights %v prefer %q", weights, p.Texts[1])
			}
		}
	}
}
