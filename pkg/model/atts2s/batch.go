package atts2s

import (
	"restyle/pkg/model"
	"restyle/pkg/search"
)

type batch struct {
	model                            *Model
	size, sourceLength, targetLength int

	source  []int         // [batch, source]
	lengths []int         // [batch]
	styles  []int         // [batch]
	read    []int         // [target, batch]: Start, then the target
	targets model.Targets // as rows of the flattened read
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	return m.layOut(pairs, layout)
}

func (m *Model) layOut(pairs []model.Pair, layout model.Layout) *batch {
	b, v := &batch{model: m, size: len(pairs)}, m.vocabulary
	b.sourceLength, _ = layout.Lengths(pairs)
	_, b.targetLength = model.Layout{}.Lengths(pairs) // the decoder's steps have the same shape at any length
	b.source, b.read = make([]int, b.size*b.sourceLength), make([]int, b.size*b.targetLength)
	for i, pair := range pairs {
		b.lengths, b.styles = append(b.lengths, len(pair.Source)+1), append(b.styles, v.Styles.ID(pair.To))
		for s, token := range model.Ended(pair.Source) {
			b.source[i*b.sourceLength+s] = v.Source.ID(token)
		}
		previous := search.Start
		for t, token := range model.Ended(pair.Target) {
			b.read[t*b.size+i], previous = previous, v.Target.ID(token)
			b.targets.Add(t*b.size+i, previous, i)
		}
	}
	return b
}

// Arrays implements model.Batch.
func (b *batch) Arrays() map[string]any {
	return map[string]any{
		"source": b.source, "lengths": b.lengths, "styles": b.styles, "read": b.read, "positions": b.targets.Positions, "written": b.targets.Words,
	}
}
