// Package crossalign is the cross-aligned autoencoder of Shen et al. (2017). A sentence is encoded with its style
// and decoded with either. For each style, a discriminator tells the decoder's states on that style's real
// sentences from its states on sentences transferred into it.
package crossalign

import (
	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/model/latent"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Model implements model.Model, model.Game and model.Disentangler.
type Model struct {
	*latent.Coder
	settings       config.CrossAlign
	label, voice   nn.Embedding // a style, as the encoder and the decoder are told it
	styleWidth     int
	discriminators [2]nn.TextCNN
}

// New makes a model with random weights.
func New(w *libtorch.Worker, settings config.Model, v *latent.Vocabulary) *Model {
	const deviation, widestFilter = 0.5, 4
	width := settings.Width
	m := &Model{Coder: latent.NewCoder(w, settings, v, width), settings: settings.CrossAlign, styleWidth: max(1, width/4)}
	p := m.Params().Root()
	m.label = nn.NewEmbedding(p.Sub("label"), len(model.Slots), width, deviation)
	m.voice = nn.NewEmbedding(p.Sub("voice"), len(model.Slots), m.styleWidth, deviation)
	for style := range m.discriminators {
		m.discriminators[style] = nn.NewTextCNN(p.Sub("discriminators").Sub(style), width, m.styleWidth, widestFilter, 1, nn.Dropout(settings.Dropout))
	}
	return m
}

// Adversaries implements model.Game.
func (m *Model) Adversaries() []*nn.Param { return m.Params().Under("discriminators") }

// encode is E(x, s). Of its state the decoder gets the content z; a style's own vector replaces the rest.
func (m *Model) encode(b *latent.Batch) (style, content Tensor) {
	labels := m.label.Forward(m.Params().Worker().Ints(b.From, len(b.From), 1))
	state := m.Encode(m.Embed(b.Source).Add(labels), b.Source.Lengths)
	parts := state.Split(1, m.styleWidth, state.Size(1)-m.styleWidth)
	return parts[0], parts[1]
}

func (m *Model) voiced(content Tensor, slots []int) Tensor {
	return libtorch.Cat(1, m.voice.Forward(m.Params().Worker().Ints(slots)), content)
}

type batch struct {
	*Model
	*latent.Batch
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	return batch{m, m.LayOut(pairs, layout)}
}

// LogLikelihoods implements model.Batch.
func (b batch) LogLikelihoods() Tensor {
	_, content := b.encode(b.Batch)
	_, logLikelihoods := b.Teach(b.Batch, b.voiced(content, b.To))
	return logLikelihoods
}

// Losses implements model.GameBatch: L_rec + λ·L_adv, and the discriminators' cross-entropy.
func (b batch) Losses() (own, adversaries Tensor) {
	w, opposite := b.Params().Worker(), make([]int, len(b.From))
	var rows [2][]int
	for row, style := range b.From {
		opposite[row], rows[style] = 1-style, append(rows[style], row)
	}
	_, content := b.encode(b.Batch)
	taught, logLikelihoods := b.Teach(b.Batch, b.voiced(content, b.From))
	transferred := b.Improvise(b.voiced(content, opposite), b.Target.Length, b.settings.Temperature)
	own = logLikelihoods.Sum().Neg()
	adversaries = w.Zeros(own.DType())
	// An untrained decoder fools the discriminators best by ignoring its input, so they count only from midway.
	weight := w.Scalar(b.settings.Adversary*max(0, 2*b.Progress-1), own.DType())
	for style, ofStyle := range rows {
		if len(ofStyle) == 0 {
			continue
		}
		index, lengths := w.Ints(ofStyle), list.Pick(b.Target.Lengths, ofStyle)
		genuine := b.discriminators[style].Forward(taught.IndexSelect(0, index), lengths).Precise()
		forged := b.discriminators[1-style].Forward(transferred.IndexSelect(0, index), lengths).Precise()
		own = own.AddProduct(forged.Neg().Softplus().Sum(), weight)
		adversaries = adversaries.Add(genuine.Neg().Softplus().Add(forged.Softplus()).Sum())
	}
	return own, adversaries
}

// Start implements model.Model.
func (m *Model) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	b := m.LayOut(model.Unpaired(inputs), model.Layout{})
	_, content := m.encode(b)
	return m.Decode(m.voiced(content, b.To))
}

// Spaces implements model.Disentangler.
func (m *Model) Spaces(rewrites []model.Pair) (style, content Tensor) {
	return m.encode(m.LayOut(rewrites, model.Layout{}))
}
