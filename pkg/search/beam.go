package search

import (
	"cmp"
	"math"
	"slices"
)

// extendBeams reads each live path and its draft, and takes as many steps of beam search as need no other reading.
// A beam of one is greedy search.
func (o Options) extendBeams(state State, active []*sentence, read [][]*path) {
	logProbabilities, width, count := step(state, active, read), max(o.Beam, o.NBest), len(read[0])
	k := min(width+1, logProbabilities.Size(1)) // one more, in case one is End
	values, tokens := logProbabilities.TopK(k)
	var unused []int
	var candidates []*path
	for _, s := range active {
		first, rows, t := len(unused), len(s.live), 0
		for i, p := range s.live {
			p.row = first + i
		}
		strays := func(p *path) bool { return !p.dead() && p.token != read[p.row][t].token }
		for ; t == 0 || t < count && len(s.live) > 0 && !slices.ContainsFunc(s.live, strays); t++ {
			candidates = candidates[:0]
			for _, p := range s.live {
				for i := (p.row*count + t) * k; i < (p.row*count+t+1)*k; i++ {
					if next := p.then(tokens[i], values[i], p.row); !next.dead() {
						candidates = append(candidates, next)
					}
				}
			}
			slices.SortStableFunc(candidates, func(a, b *path) int { return cmp.Compare(b.logProbability, a.logProbability) })
			o.advanceBeam(s, candidates, width)
		}
		s.followPlaces(first)
		unused = append(unused, slices.Repeat([]int{count - t}, rows)...)
	}
	if count > 1 {
		state.Rewind(unused)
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
