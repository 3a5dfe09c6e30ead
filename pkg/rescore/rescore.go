// Package rescore ranks two agents' pooled rewrites by a weighted sum of features, and fits the weights.
package rescore

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"restyle/pkg/metric"
	"restyle/pkg/text"
)

// The features of a rewrite.
const (
	own     = iota // the first agent's log-likelihood
	partner        // the second's
	words
	dropped  // source words that it lacks
	phrasing // how much likelier its n-grams are than those of the pool, length for length
	count
)

// Features describe a rewrite.
type Features [count]float64

// Weights score them.
type Weights [count]float64

// Even trusts both agents alike, and pays about half of what a word costs them.
var Even = Weights{own: 0.5, partner: 0.5, words: 0.3, phrasing: 0.2}

// Score is the weighted sum.
func (w Weights) Score(f Features) float64 { return floats.Dot(w[:], f[:]) }

// Describe gives the features of a source's rewrites, whose log-likelihoods start the three lists: under the two agents,
// and under the target style's n-grams.
func Describe(source []text.Token, rewrites [][]text.Token, owns, partners, ngrams []float64) []Features {
	all, source := make([]Features, len(rewrites)), text.Folded(source)
	usual := floats.Sum(ngrams[:len(rewrites)]) / float64(len(slices.Concat(rewrites...))+len(rewrites)) // of a word or an end
	for n, rewrite := range rewrites {
		length := float64(len(rewrite))
		all[n], rewrite = Features{own: owns[n], partner: partners[n], words: length, phrasing: ngrams[n] - usual*(length+1)}, text.Folded(rewrite)
		for _, word := range source {
			if !slices.Contains(rewrite, word) {
				all[n][dropped]++
			}
		}
	}
	return all
}

// Pool is one sentence's rewrites.
type Pool struct {
	Texts      []string
	Features   []Features
	References []string
}

// Fit raises the corpus BLEU that is expected if each rewrite is drawn by the softmax of the scores. That is smooth, and
// with a pull towards Even it does not chase the chance of a few hundred pairs, as BLEU of the best alone would.
func Fit(pools []Pool, options metric.Options) Weights {
	const steps, rate, pull = 300, 0.02, 60
	pools = slices.DeleteFunc(slices.Clone(pools), func(p Pool) bool { return len(p.Texts) == 0 })
	counts := make([][]metric.BLEUCounts, len(pools))
	for i, p := range pools {
		counts[i] = slices.Collect(metric.CountBLEU(p.Texts, slices.Repeat([][]string{p.References}, len(p.Texts)), options))
	}
	w := Even
	for range steps {
		chosen, slope := make([]int, len(pools)), Weights{}
		shares := make([][]float64, len(pools))
		for i, p := range pools {
			shares[i] = w.softmax(p.Features)
			chosen[i] = floats.MaxIdx(shares[i])
		}
		for i, gains := range metric.BLEUGains(counts, chosen) {
			mean := floats.Dot(shares[i], gains)
			for n, f := range pools[i].Features {
				floats.AddScaled(slope[:], shares[i][n]*(gains[n]-mean), f[:])
			}
		}
		for k := range w {
			strength := pull / float64(pull+len(pools))
			w[k] += rate * (slope[k]*(1-strength) - strength*(w[k]-Even[k]))
		}
	}
	return w
}

func (w Weights) softmax(all []Features) []float64 {
	shares := make([]float64, len(all))
	for n, f := range all {
		shares[n] = w.Score(f)
	}
	total := floats.LogSumExp(shares)
	for n, score := range shares {
		shares[n] = math.Exp(score - total)
	}
	return shares
}
