package copier

import (
	"restyle/pkg/model"
)

// Spaces implements model.Disentangler. A sentence's style is the mean vector of the words that its rewrite drops,
// and its content that of the words which it keeps.
func (m *Model) Spaces(rewrites []model.Pair) (style, content Tensor) {
	length, _ := model.Layout{}.Lengths(rewrites)
	s, shares := m.layOutSources(rewrites, length), make([]float32, len(rewrites)*2*length)
	for i, pair := range rewrites {
		var positions [2][]int // dropped, kept
		target := newSentence(pair.Target)
		for position, token := range pair.Source {
			if target.has(keyOf(token)) {
				positions[1] = append(positions[1], position)
			} else {
				positions[0] = append(positions[0], position)
			}
		}
		for space, own := range positions {
			for _, position := range own {
				shares[(2*i+space)*length+position] = 1 / float32(len(own))
			}
		}
	}
	words := m.embed(s.features)[0].Reshape(len(rewrites), length, -1)
	spaces := m.params.Worker().Floats(shares, len(rewrites), 2, length).MatMul(words).Unbind(1)
	return spaces[0], spaces[1]
}
