package copier

import (
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// sources is the encoder's side of a batch.
type sources struct {
	features  // [batch, source]
	sentences []*sentence
	length    int // with padding
	lengths   []int
	from, to  []int
	casePrior []float32 // [batch, cases, source]
}

func (m *Model) layOutSources(pairs []model.Pair, length int) sources {
	const recasing = -3 // the logit of another case than the word's own, to begin with
	v := m.vocabulary
	s := sources{features: newFeatures(len(pairs) * length), length: length}
	s.casePrior = slices.Repeat([]float32{model.Impossible}, len(pairs)*text.Cases*length)
	for i, pair := range pairs {
		source := newSentence(pair.Source)
		s.sentences, s.lengths = append(s.sentences, source), append(s.lengths, len(source.tokens))
		s.from, s.to = append(s.from, v.Styles.ID(pair.From)), append(s.to, v.Styles.ID(pair.To))
		for position, token := range source.tokens {
			s.set(i*length+position, token, v)
			for in := range text.Case(text.Cases) {
				if at := s.spellingAt(i, spelling{position, in}); in == token.Case() {
					s.casePrior[at] = 0
				} else if token.In(in).Case() == in {
					s.casePrior[at] = recasing
				}
			}
		}
	}
	return s
}

// spellingAt indexes an array [rows, cases, source].
func (s sources) spellingAt(row int, sp spelling) int {
	return (row*text.Cases+int(sp.in))*s.length + sp.position
}

type batch struct {
	model *Model
	sources
	previous features  // [batch, target]: Start, then the target
	cursors  cursors   // [batch, target]
	copies   []float32 // [batch, target, cases·source]: 1 for each spelling that gives the target token
	floor    []float32 // [batch, target]: added to each likelihood; 1 on padding, whose logarithm is then 0

	generatedAt  []int // the positions whose token may be generated, as rows of the flattened [batch, target]
	generated    []int // those tokens
	generatedRow []int // [batch, target]: 1 + the position's place in generatedAt, or 0
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	sourceLength, targetLength := layout.Lengths(pairs)
	positions := len(pairs) * targetLength
	b := &batch{
		model: m, sources: m.layOutSources(pairs, sourceLength),
		previous: newFeatures(positions), cursors: newCursors(positions, sourceLength),
		copies: make([]float32, positions*text.Cases*sourceLength), floor: slices.Repeat([]float32{1}, positions),
		generatedRow: make([]int, positions),
	}
	for i, pair := range pairs {
		b.addTarget(i, i*targetLength, pair.Target, layout.Noise != nil)
		if layout.Noise != nil {
			b.disguise(i, b.previous.words[i*targetLength:][:targetLength], layout.Noise)
		}
	}
	spare := make([]int, libtorch.Bucket(len(b.generated)+1)-len(b.generated))
	b.generatedAt, b.generated = append(b.generatedAt, spare...), append(b.generated, spare...)
	return b
}

// addTarget lays out one sentence's target from the position at. In training, a token that is next in the
// source must be copied, which bounds its likelihood from below and spares most of the output layer's work.
func (b *batch) addTarget(row, at int, target []text.Token, training bool) {
	v, source := b.model.vocabulary, b.sentences[row]
	c, previous := source.start(), text.Start
	for _, token := range model.Ended(target) {
		b.previous.set(at, previous, v)
		b.cursors.set(at, row, source, c)
		b.floor[at] = nn.Tiny
		copies, isNext := source.copiesOf(token), false
		for _, sp := range copies {
			b.copies[b.spellingAt(at, sp)], isNext = 1, isNext || sp.position == c.next
		}
		// A token that can be neither copied nor generated counts as Unknown, which the search never writes.
		if id, known := v.Output.Find(token); (known || len(copies) == 0) && (!training || !isNext) {
			b.generatedAt, b.generated = append(b.generatedAt, at), append(b.generated, id)
			b.generatedRow[at] = len(b.generated)
		}
		c, previous, at = source.advance(c, token), token, at+1
	}
}

// disguise makes some words that the target keeps look unseen, the rarer the likelier. That is how the model
// learns that an unseen word is always copied. It also hides some of the words written so far, so that the
// decoder leans on the source rather than reciting targets.
func (b *batch) disguise(row int, previous []int, noise *rand.Rand) {
	const rareShare, previousShare = 0.7, 0.1
	source := b.words[row*b.length:][:b.lengths[row]]
	for _, places := range b.sentences[row].places {
		word := source[places[0]]
		if word < reserved || noise.Float64()*float64(b.model.vocabulary.Counts[word]) > rareShare || !slices.Contains(previous, word) {
			continue
		}
		for _, words := range [][]int{source, previous} {
			for i := range words {
				if words[i] == word {
					words[i] = search.Unknown
				}
			}
		}
	}
	for i := range previous {
		if noise.Float64() < previousShare {
			previous[i] = search.Unknown
		}
	}
}

// Arrays implements model.Batch.
func (b *batch) Arrays() map[string]any {
	return map[string]any{
		"source_words": b.words, "source_shapes": b.shapes, "source_endings": b.endings,
		"lengths": b.lengths, "from": b.from, "to": b.to, "case_prior": b.casePrior,
		"previous_words": b.previous.words, "previous_shapes": b.previous.shapes, "previous_endings": b.previous.endings,
		"output_words": b.model.outputs.words, "output_shapes": b.model.outputs.shapes, "output_endings": b.model.outputs.endings,
		"next": b.cursors.next, "stalls": b.cursors.stalls, "relations": b.cursors.relations, "copies": b.copies, "floor": b.floor,
		"generated_at": b.generatedAt, "generated": b.generated, "generated_row": b.generatedRow,
	}
}
