package t5

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/model"
)

// packing is sentences as rows of one matrix, with no padding between them, so that only attention pays for any.
type packing struct {
	ids    []int   // by row. The last few rows are fillers, which make their number a Bucket.
	rows   [][]int // each sentence's
	shares bool    // some sentences have rows in common
}

func (p *packing) add(ids ...int) (rows []int) {
	for _, id := range ids {
		rows, p.ids = append(rows, len(p.ids)), append(p.ids, id)
	}
	return rows
}

func (p *packing) fill() { p.add(make([]int, libtorch.Bucket(len(p.ids)+1)-len(p.ids))...) }

func pack(sentences [][]int) (p packing) {
	for _, ids := range sentences {
		p.rows = append(p.rows, p.add(ids...))
	}
	p.fill()
	return p
}

// batch implements model.Batch.
type batch struct {
	*Model
	distinct packing // the sources that the encoder reads
	sources  packing // the same rows, by pair
	targets  packing // what the decoder reads
	written  []int   // what it should write, by row
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	sources, targets := make([][]int, len(pairs)), make([][]int, len(pairs))
	for i, pair := range pairs {
		if layout.Noise != nil {
			pair = disguised(pair, layout.Noise)
		}
		sources[i], targets[i] = m.number(pair)
	}
	return m.layOut(sources, targets, layout.Noise == nil)
}

// layOut may have neighbours with one source share its rows, and those of the start that their targets have in
// common. Rescoring a sentence's rewrites then costs little more than their differences.
func (m *Model) layOut(sources, targets [][]int, share bool) *batch {
	b, first := &batch{Model: m}, 0
	for i, source := range sources {
		if !share || i == 0 || !slices.Equal(source, sources[i-1]) {
			b.distinct.rows, first = append(b.distinct.rows, b.distinct.add(source...)), i
		}
		var common []int
		for other := first; other < i; other++ {
			same := 0
			for same < min(len(targets[i]), len(targets[other])) && targets[i][same] == targets[other][same] {
				same++
			}
			if same > len(common) {
				common = b.targets.rows[other][:same]
			}
		}
		read := append([]int{startID}, targets[i]...)[len(common):len(targets[i])]
		b.sources.rows = append(b.sources.rows, b.distinct.rows[len(b.distinct.rows)-1])
		b.targets.rows, b.written = append(b.targets.rows, slices.Concat(common, b.targets.add(read...))), append(b.written, targets[i][len(common):]...)
	}
	b.distinct.fill()
	b.targets.fill()
	b.sources.ids, b.written = b.distinct.ids, append(b.written, make([]int, len(b.targets.ids)-len(b.written))...)
	b.sources.shares = len(b.distinct.rows) < len(sources)
	b.targets.shares = b.sources.shares
	return b
}

// Arrays implements model.Batch.
func (b *batch) Arrays() map[string]any {
	arrays := map[string]any{}
	for name, side := range map[string]packing{"source": b.sources, "target": {ids: b.written, rows: b.targets.rows}} {
		var ids, lengths []int
		for _, rows := range side.rows {
			lengths = append(lengths, len(rows))
			for _, row := range rows {
				ids = append(ids, side.ids[row])
			}
		}
		arrays[name], arrays[name+"_lengths"] = ids, lengths
	}
	return arrays
}

// grid moves packed rows [rows, heads·width] to [sentences, heads, length, width] and back, each in one copy.
type grid struct {
	heads, length   int
	toGrid, toRows  Tensor
	padding         Tensor // [sentences, 1, 1, length]
	eachUndoesOther bool
}

// newGrid maps all padding to a filler row, and all fillers to padding. Neither ever has a gradient, so unless
// sentences share rows, each way's derivative is the other way.
func (m *Model) newGrid(p packing) grid {
	w, lengths, heads := m.worker(), make([]int, len(p.rows)), m.Heads
	for i, rows := range p.rows {
		lengths[i] = len(rows)
	}
	length := libtorch.Bucket(slices.Max(lengths) + 1)
	toGrid := slices.Repeat([]int{len(p.ids)*heads - 1}, len(p.rows)*heads*length)
	toRows := slices.Repeat([]int{length - 1}, len(p.ids)*heads)
	for i, rows := range p.rows {
		for head := range heads {
			for position, row := range rows {
				at := (i*heads+head)*length + position
				toGrid[at], toRows[row*heads+head] = row*heads+head, at
			}
		}
	}
	padding := model.PaddingBias(w, lengths, length).Unsqueeze(1)
	return grid{heads, length, w.Ints(toGrid), w.Ints(toRows), padding, !p.shares && !w.Mode().SecondOrder}
}

func (g grid) spread(rows Tensor) Tensor {
	width := rows.Size(1) / g.heads
	return g.move(rows.Reshape(-1, width), g.toGrid, g.toRows).Reshape(-1, g.heads, g.length, width)
}

func (g grid) gather(cells Tensor) Tensor {
	width := cells.Size(3)
	return g.move(cells.Reshape(-1, width), g.toRows, g.toGrid).Reshape(-1, g.heads*width)
}

func (g grid) move(x, there, back Tensor) Tensor {
	if !g.eachUndoesOther || !x.RequiresGrad() {
		return x.IndexSelect(0, there)
	}
	return moveRule.Attach(x.Detach().IndexSelect(0, there), []Tensor{x}, []Tensor{back})
}

var moveRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	return []Tensor{upstream.Contiguous().IndexSelect(0, saved[0])}
})
