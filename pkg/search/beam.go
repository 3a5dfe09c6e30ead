package search

import (
	"cmp"
	"math"
	"slices"
)

// extendBeams is one step of beam search. A beam of one is greedy search.
func (o Options) extendBeams(logProbabilities Tensor, active []*sentence) {
	width := max(o.Beam, o.NBest)
	k := min(width+1, logProbabilities.Size(1)) // one more, in case one is End
	values, tokens := logProbabilities.TopK(k)
	row := 0
	var candidates []*path
	for _, s := range active {
		candidates = candidates[:0]
		for _, p := range s.live {
			for i := row * k; i < (row+1)*k; i++ {
				if next := p.then(tokens[i], values[i], row); !next.dead() {
					candidates = append(candidates, next)
				}
			}
			row++
		}
		slices.SortStableFunc(candidates, func(a, b *path) int { return cmp.Compare(b.logProbability, a.logProbability) })
		o.advanceBeam(s, candidates, width)
	}
}

func (o Options) advanceBeam(s *sentence, candidates []*path, width int) {
	s.live = s.live[:0]
	for rank, p := range candidates {
		if p.token == End && rank < width {
			s.outputs = append(s.outputs, o.finish(p))
		} else if p.token != End && len(s.live) < width {
			s.live = append(s.live, p)
		}
	}
	rankOutputs(s.outputs)
	s.outputs = s.outputs[:min(len(s.outputs), o.NBest)]
	switch {
	case len(s.live) == 0:
	case len(s.outputs) == o.NBest && o.score(s.live[0]) <= s.outputs[o.NBest-1].Score:
		s.live = nil
	case s.live[0].length >= s.Limit:
		for _, p := range s.live[:min(len(s.live), o.NBest-len(s.outputs))] {
			s.outputs = append(s.outputs, o.finish(p))
		}
		s.live = nil
	default:
		for len(s.live) < width {
			filler := *s.live[0]
			filler.logProbability = math.Inf(-1)
			s.live = append(s.live, &filler)
		}
	}
}

func rankOutputs(outputs []Hypothesis) {
	slices.SortStableFunc(outputs, func(a, b Hypothesis) int { return cmp.Compare(b.Score, a.Score) })
}
