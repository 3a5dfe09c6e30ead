package model

import (
	"slices"

	"restyle/libtorch"
)

// Targets lists the tokens that a batch must write, so that no padding reaches the output layer.
type Targets struct {
	Positions []int // of the states that predict them
	Words     []int
	Owners    []int // their sentences
}

// Add lists one more.
func (t *Targets) Add(position, word, owner int) {
	t.Positions, t.Words, t.Owners = append(t.Positions, position), append(t.Words, word), append(t.Owners, owner)
}

// LogLikelihoods adds up, for each sentence, what score gives its tokens from their rows of states [positions, width].
// A few fillers, whose owner is one past the last sentence, keep the shapes few.
func (t Targets) LogLikelihoods(states libtorch.Tensor, sentences int, score func(rows libtorch.Tensor, filled Targets) libtorch.Tensor) libtorch.Tensor {
	const multiple = 32
	filled := Targets{slices.Clip(t.Positions), slices.Clip(t.Words), slices.Clip(t.Owners)}
	for len(filled.Words)%multiple != 0 {
		filled.Add(0, 0, sentences)
	}
	w := states.Worker()
	words := score(states.Rows(w.Ints(filled.Positions)), filled)
	return w.Zeros(words.DType(), sentences+1).ScatterAdd(0, w.Ints(filled.Owners), words).Narrow(0, 0, sentences)
}
