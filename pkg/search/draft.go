package search

import "slices"

// draftLength is how many tokens to propose for each of some sentences. A step with few rows waits on memory or on
// launches, so further rows cost next to nothing; past that, each wrong guess costs as much as a right one saves.
func draftLength(sentences, longest int, onGPU bool) int {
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
		for t, token := range s.Habits.propose(&s.place, s.live[0].tokens(), length) {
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
