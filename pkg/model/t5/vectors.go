package t5

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"restyle/pkg/config"
	"restyle/pkg/list"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Vectors implements model.Reader, with the mean of the encoder's outputs.
func (m *Model) Vectors(sentences [][]text.Token) [][]float64 {
	const tokens = 1024
	if m.plain == nil {
		m.plain, _ = newModel(m.base, config.Model{}) // which passed when this one was made
	}
	ids, lengths, vectors := make([][]int, len(sentences)), make([]int, len(sentences)), make([][]float64, len(sentences))
	for i, words := range sentences {
		ids[i] = append(m.numberWords(words, text.NewLexicon(m.output)), endID)
		lengths[i], vectors[i] = len(ids[i]), make([]float64, m.Width)
	}
	batches := train.NewBatches(lengths, tokens, 0, 0)
	for index := range min(batches.PerEpoch(), len(sentences)) {
		m.worker().Scope(func() {
			chosen := batches.At(index)
			packed := pack(list.Pick(ids, chosen))
			states := slices.Collect(slices.Chunk(m.plain.encode(packed).Doubles(), m.Width))
			for i, rows := range packed.rows {
				for _, row := range rows {
					floats.AddScaled(vectors[chosen[i]], 1/float64(len(rows)), states[row])
				}
			}
		})
	}
	return vectors
}
