package copier

import (
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// decoding is a batch of sources being rewritten.
type decoding struct {
	*Model
	sources         sources
	lexicons        []text.Lexicon
	deletionPenalty float64
	output          libtorch.Packed // the embeddings of vocabulary.Output
	ownWords        int             // the most that any lexicon adds to the vocabulary
}

// Start implements model.Model.
func (m *Model) Start(inputs []model.Input, deletionPenalty float64) (search.State, []text.Lexicon) {
	w, pairs := m.params.Worker(), model.Unpaired(inputs)
	length, _ := model.Layout{}.Lengths(pairs)
	d := &decoding{Model: m, sources: m.layOutSources(pairs, length), deletionPenalty: deletionPenalty}
	// For each spelling: its number in its sentence's lexicon, and the first spelling with that number.
	spellings := text.Cases * length
	ids, first := make([]int, len(inputs)*spellings), make([]int, len(inputs)*spellings)
	var cursors []cursor
	for i, source := range d.sources.sentences {
		lexicon := text.NewLexicon(m.vocabulary.Output)
		for position, token := range source.tokens {
			if m.MustCopy(token) {
				d.sources.words[i*length+position] = search.Unknown
			}
			for in := range text.Case(text.Cases) {
				ids[d.sources.spellingAt(i, spelling{position, in})] = lexicon.Add(token.In(in))
			}
		}
		firstOf := map[int]int{}
		for at, id := range slices.Backward(ids[i*spellings:][:spellings]) {
			firstOf[id] = at
		}
		for at := i * spellings; at < (i+1)*spellings; at++ {
			first[at] = firstOf[ids[at]]
		}
		d.lexicons, d.ownWords, cursors = append(d.lexicons, lexicon), max(d.ownWords, lexicon.Own.Len()), append(cursors, source.start())
	}
	d.output = m.params.Derive("output", func() Tensor { return m.embed(m.outputs)[0] })
	mem := m.encode(d.sources, m.embed(d.sources.features)[0])
	return search.NewReading(search.Frame[cursor]{
		Memory: []Tensor{mem.states, mem.atCursor, mem.padding, mem.casing, mem.voice, w.Ints(ids, len(inputs), 1, spellings), w.Ints(first, len(inputs), 1, spellings)},
		Carry:  m.decoder.State(w.Zeros(mem.states.DType(), len(inputs), m.width)),
		Notes:  cursors,
	}, d.advance), d.lexicons
}

// advance is the model's search.Read. The tokens of a sentence's rows take the place of training's positions, so only
// the LSTM takes them in turn.
func (d *decoding) advance(f search.Frame[cursor], tokens [][]int) (Tensor, []search.Frame[cursor]) {
	rows, count := len(tokens), len(tokens[0])
	frames := slices.Repeat([]search.Frame[cursor]{f}, count)
	for t := range frames {
		frames[t].Notes = make([]cursor, rows)
	}
	previous, grid := newFeatures(rows*count), newCursors(rows*count, d.sources.length)
	deletions := make([]float32, rows*count*d.sources.length)
	for row, moved := range f.Notes {
		number := f.Sentences[row/f.Width()]
		source := d.sources.sentences[number]
		for t, id := range tokens[row] {
			at, token := row*count+t, d.lexicons[number].Token(id)
			if token != text.Start {
				moved = source.advance(moved, token)
			}
			if previous.set(at, token, d.vocabulary); d.MustCopy(token) {
				previous.words[at] = search.Unknown
			}
			frames[t].Notes[row] = moved
			grid.set(at, row/f.Width(), source, moved)
			source.deletions(moved, deletions[at*d.sources.length:])
		}
	}
	mem := memory{f.Memory[0], f.Memory[1], f.Memory[2], f.Memory[3], f.Memory[4]}
	x := d.read(mem, d.embed(previous)[0], grid)
	recurrent := x.Reshape(rows, count, -1).Unbind(1)
	for t, input := range recurrent {
		recurrent[t], f.Carry = d.decoder.Step(input.Contiguous(), f.Carry)
		frames[t].Carry = f.Carry
	}
	copying, generating, h := d.decide(mem, x, search.Positions(recurrent).Reshape(x.Shape()...), grid)

	generated := d.output.Linear(d.generator.Forward(h), d.outputBias.Cast()).LogSoftmax()
	penalty := d.params.Worker().Floats(deletions, len(f.Sentences), x.Size(1), d.sources.length).Scale(d.deletionPenalty)
	penalty = libtorch.Cat(2, slices.Repeat([]Tensor{penalty}, text.Cases)...)
	return d.mix(generated, generating, copying, penalty, f.Memory[5], f.Memory[6]).Reshape(rows, count, -1), frames
}

// mix makes log-probabilities over each lexicon, from those over the vocabulary and the probabilities of decide.
// It passes over the vocabulary once, and then mends the few columns that can be copied, less their penalty.
func (d *decoding) mix(generated, generating, copying, penalty, ids, first Tensor) Tensor {
	w, width, shared := d.params.Worker(), generated.Size(1), generated.Size(2)
	all := w.Empty(generated.DType(), generated.Size(0), width, shared+d.ownWords)
	all.Narrow(2, 0, shared).AssignSum(generated, generating.Log())
	all.Narrow(2, shared, d.ownWords).Fill(math.Inf(-1))
	ids, first = ids.Expand(-1, width, -1), first.Expand(-1, width, -1)
	copying = w.Zeros(copying.DType(), copying.Shape()...).ScatterAdd(2, first, copying).Gather(2, first)
	all.Put(2, ids, all.Gather(2, ids).Exp().Add(copying).Log().Sub(penalty))
	return all
}
