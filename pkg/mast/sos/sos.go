// Package sos is MAST's self-organisation by similarities: how agents that share a source style choose
// their neighbours.
package sos

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// SOS holds the scores of n agents. The diagonals of its matrices mean nothing, and are zero.
type SOS struct {
	Alpha       float64     `json:"alpha"`
	Accuracy    [][]float64 `json:"accuracy"`    // ACC: of the classifier for two target styles
	Similarity  [][]float64 `json:"similarity"`  // SIMI
	Performance []float64   `json:"performance"` // PERF
}

// New works the scores out from the classifiers' accuracies and each agent's BLEU on dev.
func New(alpha float64, accuracy [][]float64, bleu []float64) SOS {
	s := SOS{Alpha: alpha, Accuracy: accuracy, Performance: rescale(bleu)}
	for i, row := range accuracy {
		similarity := rescale(slices.Delete(slices.Clone(row), i, i+1))
		for j := range similarity {
			similarity[j] = 1 - similarity[j]
		}
		s.Similarity = append(s.Similarity, slices.Insert(similarity, i, 0))
	}
	return s
}

// rescale maps the least value to 0 and the greatest to 1. Values that are all equal become one half.
func rescale(values []float64) (scaled []float64) {
	for _, value := range values {
		if least, most := slices.Min(values), slices.Max(values); least < most {
			scaled = append(scaled, (value-least)/(most-least))
		} else {
			scaled = append(scaled, 0.5)
		}
	}
	return scaled
}

// Score is MAST's equation 1, SC: how much agent j is worth to agent i as a neighbour.
func (s SOS) Score(i, j int) float64 {
	return s.Alpha*s.Similarity[i][j] + (1-s.Alpha)*s.Performance[j]
}

// Neighbours lists the k others with the highest scores, best first, or all if there are fewer. Of equals the
// earlier wins.
func (s SOS) Neighbours(i, k int) []int {
	candidates := others(i, len(s.Performance))
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(s.Score(i, b), s.Score(i, a)) })
	return candidates[:min(k, len(candidates))]
}

// Random is the paper's comparison: k of the others, whatever their scores. Each candidate's place depends on its
// own seed alone, so one more agent changes few of the old choices.
func Random(i, k int, seeds []uint64) []int {
	rank := func(j int) uint64 { return rand.NewPCG(seeds[i], seeds[j]).Uint64() }
	candidates := others(i, len(seeds))
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	return candidates[:min(k, len(candidates))]
}

func others(i, n int) (all []int) {
	for j := range n {
		if j != i {
			all = append(all, j)
		}
	}
	return all
}
