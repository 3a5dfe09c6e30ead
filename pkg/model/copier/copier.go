// Package copier is the default, copy-aware model. At each step it points at a source word, in any case, or
// writes a word that targets introduce. A cursor tells it where in the source it is, so that it need not
// learn to copy, and can spend little data on what changes.
package copier

import (
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Model implements model.Model.
type Model struct {
	vocabulary *Vocabulary
	outputs    features // of vocabulary.Output
	params     *nn.Params
	width      int
	drop       nn.Dropout

	word, shape, ending nn.Embedding
	from, to            nn.Embedding
	encoder             nn.BiLSTM
	encoderNorm         nn.LayerNorm
	atCursor, casing    nn.Linear

	voice, stall          nn.Embedding
	decoder               nn.LSTM
	queryNorm, outputNorm nn.LayerNorm
	query, context        nn.Linear
	feedForward           nn.FeedForward
	pointer, generator    nn.Linear
	outputBias            *nn.Param
}

// New makes a model that copies its input, more or less, until it is trained.
func New(w *libtorch.Worker, settings config.Model, v *Vocabulary) *Model {
	params, width, drop := nn.NewParams(w), settings.Width, nn.Dropout(settings.Dropout)
	p, styles := params.Root(), v.Styles.Entries()
	major := 1 / math.Sqrt(float64(width))
	minor := 0.3 * major
	m := &Model{
		vocabulary: v, outputs: newFeatures(v.Output.Len()), params: params, width: width, drop: drop,

		word:        nn.NewNamedEmbedding(p.Sub("word"), v.Words.Entries(), width, major),
		shape:       nn.NewEmbedding(p.Sub("shape"), shapes, width, minor),
		ending:      nn.NewEmbedding(p.Sub("ending"), endings, width, minor),
		from:        nn.NewNamedEmbedding(p.Sub("from_style"), styles, width, minor),
		to:          nn.NewNamedEmbedding(p.Sub("to_style"), styles, width, minor),
		encoder:     nn.NewBiLSTM(p.Sub("encoder"), width, width, settings.Layers, drop),
		encoderNorm: nn.NewLayerNorm(p.Sub("encoder_norm"), width),
		atCursor:    nn.NewLinear(p.Sub("at_cursor"), width, width),
		casing:      nn.NewLinear(p.Sub("casing"), width, text.Cases),

		voice:       nn.NewNamedEmbedding(p.Sub("voice"), styles, width, minor),
		stall:       nn.NewEmbedding(p.Sub("stall"), maxStalls+1, width, minor),
		decoder:     nn.NewLSTM(p.Sub("decoder"), width, width, settings.Layers, drop),
		queryNorm:   nn.NewLayerNorm(p.Sub("query_norm"), width),
		query:       newBiased(p.Sub("query"), width, make([]float32, width), relationPrior()),
		context:     nn.NewLinear(p.Sub("context"), width, width),
		feedForward: nn.NewFeedForward(p.Sub("feed_forward"), width, 2*width, drop),
		outputNorm:  nn.NewLayerNorm(p.Sub("output_norm"), width),
		pointer:     newBiased(p.Sub("pointer"), width, make([]float32, width), relationPrior(), make([]float32, text.Cases), []float32{3}),
		generator:   nn.NewLinear(p.Sub("generator"), width, width),
		outputBias:  p.Add("output_bias", w.Zeros(libtorch.Float32, v.Output.Len())),
	}
	m.outputBias.RowNames = model.TokenNames(v.Output)
	for id, token := range v.Output.Entries() {
		m.outputs.set(id, token, v)
	}
	return m
}

// newBiased makes a layer whose bias starts as the given parts.
func newBiased(p nn.Path, in int, parts ...[]float32) nn.Linear {
	bias := slices.Concat(parts...)
	layer := nn.NewProjection(p, in, len(bias))
	layer.Bias = p.Add("bias", p.Worker().Floats(bias))
	return layer
}

// Params implements model.Model.
func (m *Model) Params() *nn.Params { return m.params }

// Output implements model.Model.
func (m *Model) Output() *text.Vocabulary[text.Token] { return m.vocabulary.Output }

// Encoder implements model.Model. The embeddings are the decoder's too.
func (m *Model) Encoder() []*nn.Param { return m.params.Under("encoder", "encoder_norm") }

// Copies implements model.Model.
func (m *Model) Copies() bool { return true }

// MustCopy implements model.Model.
func (m *Model) MustCopy(token text.Token) bool { return m.vocabulary.isUnseen(token) }

// embed adds up each token's three vectors, for several lists of tokens, giving [tokens, width] for each.
// They share one lookup because each lookup's gradient is as large as the table.
func (m *Model) embed(lists ...features) []Tensor {
	var all features
	var sizes []int
	for _, f := range lists {
		all = features{append(all.words, f.words...), append(all.shapes, f.shapes...), append(all.endings, f.endings...)}
		sizes = append(sizes, len(f.words))
	}
	w := m.params.Worker()
	return w.Only(func() Tensor {
		return m.word.Forward(w.Ints(all.words)).Add(m.shape.Forward(w.Ints(all.shapes))).Add(m.ending.Forward(w.Ints(all.endings)))
	}).Split(0, sizes...)
}

// memory is what the decoder reads of a batch of sources.
type memory struct {
	states   Tensor // [batch, source, width]
	atCursor Tensor // [batch, source, width]: what the decoder is fed while its cursor is there
	padding  Tensor // [batch, 1, source]
	casing   Tensor // [batch, 1, cases, source]: each word's own leaning to a case, and Impossible on padding
	voice    Tensor // [batch, 1, width]: the target style
}

// encode reads the embedded sources [batch·source, width].
func (m *Model) encode(s sources, embedded Tensor) memory {
	w, batch, scale := m.params.Worker(), len(s.lengths), math.Sqrt(float64(m.width))
	from, to := w.Ints(s.from, batch, 1), w.Ints(s.to, batch, 1)
	states := w.Only(func() Tensor {
		x := m.drop.Forward(embedded).Reshape(batch, s.length, -1).Add(m.from.Forward(from).Add(m.to.Forward(to))).Scale(scale)
		return m.encoderNorm.Forward(x.AddScaled(m.drop.Forward(m.encoder.Forward(x, s.lengths)), 2))
	})
	return memory{
		states:   states,
		atCursor: m.atCursor.Forward(states),
		padding:  model.PaddingBias(w, s.lengths, s.length),
		casing:   m.casing.Forward(states).T().Add(w.Floats(s.casePrior, batch, text.Cases, s.length).To(states.DType())).Unsqueeze(1),
		voice:    m.voice.Forward(to),
	}
}

// read makes the decoder's input [batch, positions, width] from the embedded tokens written last.
func (m *Model) read(mem memory, embedded Tensor, c cursors) Tensor {
	w, batch := m.params.Worker(), mem.states.Size(0)
	x := m.drop.Forward(embedded).Add(m.stall.Forward(w.Ints(c.stalls))).Reshape(batch, -1, m.width).Add(mem.voice)
	next := m.drop.Forward(mem.atCursor.Reshape(-1, m.width).Rows(w.Ints(c.next, batch, x.Size(1))))
	return next.AddScaled(x, math.Sqrt(float64(m.width)))
}

// decide turns the decoder's input and its LSTM's output, [batch, positions, width], into the probability of
// copying each spelling [batch, positions, cases·source], that of generating instead [batch, positions, 1],
// and the vector from which to generate.
func (m *Model) decide(mem memory, x, recurrent Tensor, c cursors) (copying, generating, h Tensor) {
	batch, positions := x.Size(0), x.Size(1)
	relation := m.params.Worker().Ints(c.relations, batch, positions, c.sourceLength)
	// A source position scores by its content, and by how it stands to the cursor.
	score := func(content, byRelation Tensor) Tensor {
		return byRelation.Gather(2, relation).AddScaled(libtorch.TimesTranspose(content, mem.states), 1/math.Sqrt(float64(m.width)))
	}
	x = x.AddScaled(m.drop.Forward(recurrent), 2)
	query := m.query.Forward(m.queryNorm.Forward(x)).Split(2, m.width, relations)
	context := score(query[0], query[1]).Add(mem.padding).Softmax().MatMul(mem.states)
	h = m.outputNorm.Forward(m.feedForward.Forward(x.Add(m.drop.Forward(m.context.Forward(context)))))

	pointer := m.pointer.Forward(h).Split(2, m.width, relations, text.Cases, 1)
	spellings := score(pointer[0], pointer[1]).Unsqueeze(2).Add(pointer[2].Unsqueeze(3)).Add(mem.casing)
	choice := libtorch.Cat(2, spellings.Reshape(batch, positions, -1), pointer[3]).Precise().Softmax().Split(2, text.Cases*c.sourceLength, 1)
	return choice[0], choice[1], h
}

// LogLikelihoods implements model.Batch.
func (b *batch) LogLikelihoods() Tensor {
	m, w, size := b.model, b.model.params.Worker(), len(b.lengths)
	embedded := m.embed(b.features, b.previous, m.outputs)
	mem := m.encode(b.sources, embedded[0])
	x := w.Only(func() Tensor { return m.read(mem, embedded[1], b.cursors) })
	copying, generating, h := m.decide(mem, x, m.decoder.Forward(x), b.cursors)

	// The costly output layer runs only where the target does not simply go on at the cursor.
	h = m.drop.Forward(m.generator.Forward(h.Reshape(-1, m.width).Rows(w.Ints(b.generatedAt))))
	generated := nn.LinearLogProbability(h, embedded[2], m.outputBias.Cast(), w.Ints(b.generated)).Exp()
	generated = libtorch.Cat(0, w.Zeros(generated.DType(), 1), generated).IndexSelect(0, w.Ints(b.generatedRow)).Reshape(size, -1)

	copied := copying.Mul(w.Floats(b.copies, copying.Shape()...)).SumOver(2)
	likelihood := copied.AddProduct(generating.Squeeze(2), generated).Add(w.Floats(b.floor, size, generated.Size(1)))
	return likelihood.Log().SumOver(1)
}
