package retrieval

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/model/latent"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// DeleteRetrieve implements model.Model. It encodes a sentence's content and some markers apart, and decodes the two
// together. It learns to rebuild each sentence from its own markers, and transfers with retrieved ones.
type DeleteRetrieve struct {
	*latent.Coder
	index   *Index
	markers nn.BiLSTM
}

// NewDeleteRetrieve makes a model with random weights.
func NewDeleteRetrieve(w *libtorch.Worker, settings config.Model, v *Vocabulary) *DeleteRetrieve {
	coder, width := latent.NewCoder(w, settings, v.Vocabulary, 2*settings.Width), settings.Width
	markers := nn.NewBiLSTM(coder.Params().Root().Sub("marker_encoder"), width, width, settings.Layers, nn.Dropout(settings.Dropout))
	return &DeleteRetrieve{coder, NewIndex(v.Sentences, settings.Salience), markers}
}

type batch struct {
	*latent.Batch // whose sources are the contents
	model         *DeleteRetrieve
	markers       model.Grid
}

// Prepare implements model.Model. In training some markers are disturbed, so that the decoder learns to smooth
// over ones that do not quite fit.
func (m *DeleteRetrieve) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	const disturbedShare = 0.1
	contents, markers := slices.Clone(pairs), make([][]text.Token, len(pairs))
	for i, pair := range pairs {
		to, p := model.SlotOf(pair.To), m.index.divide(pair.Source, model.SlotOf(pair.From))
		if contents[i].Source = p.content; pair.From != pair.To {
			p.markers = m.index.retrieve(p.content, to)
		}
		for _, marker := range p.markers {
			if layout.Noise != nil && layout.Noise.Float64() < disturbedShare {
				marker = m.index.disturb(marker, to, layout.Noise)
			}
			markers[i] = append(markers[i], marker...)
		}
	}
	return batch{m.LayOut(contents, layout), m, model.NewGrid(markers, m.Output())}
}

func (b batch) latent() Tensor {
	m := b.model
	markers := nn.FinalStates(m.markers.Forward(m.Embed(b.markers), b.markers.Lengths), b.markers.Lengths)
	return libtorch.Cat(1, m.Encode(m.Embed(b.Source), b.Source.Lengths), markers)
}

// LogLikelihoods implements model.Batch.
func (b batch) LogLikelihoods() Tensor {
	_, logLikelihoods := b.model.Teach(b.Batch, b.latent())
	return logLikelihoods
}

// Arrays implements model.Batch.
func (b batch) Arrays() map[string]any {
	arrays := b.Batch.Arrays()
	arrays["markers"], arrays["marker_lengths"] = b.markers.IDs, b.markers.Lengths
	return arrays
}

// Start implements model.Model.
func (m *DeleteRetrieve) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	return m.Decode(m.Prepare(model.Unpaired(inputs), model.Layout{}).(batch).latent())
}
