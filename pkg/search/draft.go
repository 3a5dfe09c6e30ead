package search

import "slices"

// draftLength is how many tokens to propose for each of some sentences. A step with few rows waits on memory or on
// launches, so further rows cost next to nothing; past that, each wrong guess costs as much as a right one saves.
func draftLength(sentences int, onGPU bool) int {
	const longest = 11
	free := 32
	if onGPU {
		free = 256
	}
	return max(0, min(longest, free/sentences-1))
}

// verify is a step of greedy search that also reads a draft for each sentence, and keeps as much of it as the model
// would have written anyway.
func (o Options) verify(state State, active []*sentence, length int) {
	drafted := make([][]*path, len(active))
	for row, s := range active {
		drafted[row] = []*path{s.live[0]}
		for t, token := range s.propose(length) {
			drafted[row] = append(drafted[row], drafted[row][t].then(token, 0, row))
		}
	}
	values, tokens := step(state, active, drafted).TopK(1)
	unused := make([]int, len(active))
	for row, s := range active {
		for t := 0; len(s.live) > 0; t++ {
			at := row*(length+1) + t
			o.advanceBeam(s, slices.DeleteFunc([]*path{s.live[0].then(tokens[at], values[at], row)}, (*path).dead), 1)
			if unused[row] = length - t; t == length || tokens[at] != drafted[row][t+1].token {
				break
			}
		}
	}
	state.Rewind(unused)
}

// propose is the source's next tokens, from the place in it that the output has most likely reached.
func (s *sentence) propose(length int) []int {
	s.align(s.live[0].tokens())
	place := 0
	for at, cost := range s.distances {
		if cost <= s.distances[place] {
			place = at
		}
	}
	return slices.Concat(s.Source[place:], slices.Repeat([]int{End}, length))[:length]
}

// align brings up to date the edit distances from the output to each start of the source.
func (s *sentence) align(output []int) {
	const skip, insert, replace = 2, 3, 3 // skipping is cheap, so that one matching token finds the place again
	if s.distances == nil {
		for at := range len(s.Source) + 1 {
			s.distances = append(s.distances, at*skip)
		}
	}
	for _, token := range output[s.aligned:] {
		diagonal := s.distances[0]
		s.distances[0] += insert
		for at, wanted := range s.Source {
			if wanted != token {
				diagonal += replace
			}
			diagonal, s.distances[at+1] = s.distances[at+1], min(diagonal, s.distances[at+1]+insert, s.distances[at]+skip)
		}
	}
	s.aligned = len(output)
}
