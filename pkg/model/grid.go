package model

import (
	"restyle/libtorch"
	"restyle/pkg/text"
)

// Grid is numbered sentences, each with its End, padded to one length.
type Grid struct {
	IDs     []int // [sentences, Length]
	Lengths []int
	Length  int
}

// NewGrid pads to one of few lengths.
func NewGrid(sentences [][]text.Token, v *text.Vocabulary[text.Token]) Grid {
	var g Grid
	for _, sentence := range sentences {
		g.Lengths, g.Length = append(g.Lengths, len(sentence)+1), max(g.Length, libtorch.Bucket(len(sentence)+1))
	}
	g.IDs = make([]int, len(sentences)*g.Length)
	for i, sentence := range sentences {
		for t, token := range Ended(sentence) {
			g.IDs[i*g.Length+t] = v.ID(token)
		}
	}
	return g
}

// On copies the numbers to a worker, as [sentences, Length].
func (g Grid) On(w *libtorch.Worker) libtorch.Tensor { return w.Ints(g.IDs, len(g.Lengths), g.Length) }

// PaddingBias hides the grid's padding from attention.
func (g Grid) PaddingBias(w *libtorch.Worker) libtorch.Tensor {
	return PaddingBias(w, g.Lengths, g.Length)
}
