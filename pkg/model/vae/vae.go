// Package vae is the disentangling variational autoencoder of John et al. (2019). Multi-task losses put the style in
// one latent space and the bag of words in another; adversaries keep each out of the other's space.
package vae

import (
	"slices"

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

// Model implements model.Model, model.Game, model.Settler and model.Disentangler.
type Model struct {
	*latent.Coder
	settings                         config.VAE
	style, content                   nn.Linear // to a mean and a log-variance
	styleMultitask, contentMultitask nn.Linear
	styleAdversary, contentAdversary nn.Linear
	styleMeans                       *nn.Param // [slots, style width]
}

// New makes a model with random weights.
func New(w *libtorch.Worker, settings config.Model, v *latent.Vocabulary) *Model {
	width, styleWidth := settings.Width, settings.VAE.StyleWidth
	m := &Model{Coder: latent.NewCoder(w, settings, v, styleWidth+width), settings: settings.VAE}
	p := m.Params().Root()
	m.style, m.content = nn.NewLinear(p.Sub("style"), width, 2*styleWidth), nn.NewLinear(p.Sub("content"), width, 2*width)
	m.styleMultitask = nn.NewLinear(p.Sub("style_multitask"), styleWidth, len(model.Slots))
	m.contentMultitask = m.NewWordLayer(p.Sub("content_multitask"), width)
	m.styleAdversary = nn.NewLinear(p.Sub("style_adversary"), width, len(model.Slots))
	m.contentAdversary = m.NewWordLayer(p.Sub("content_adversary"), styleWidth)
	m.styleMeans = p.Add("style_means", w.Zeros(libtorch.Float32, len(model.Slots), styleWidth))
	return m
}

// Adversaries implements model.Game.
func (m *Model) Adversaries() []*nn.Param {
	return m.Params().Under("style_adversary", "content_adversary")
}

// gaussian is a posterior, [batch, width].
type gaussian struct{ mean, logVariance Tensor }

func newGaussian(both Tensor) gaussian {
	const firstLogVariance = -4 // noise of unit variance would drown an untrained encoder
	halves := both.Split(1, both.Size(1)/2, both.Size(1)/2)
	return gaussian{halves[0], halves[1].Shift(firstLogVariance)}
}

// sample is the mean wherever dropout is off.
func (g gaussian) sample() Tensor {
	w := g.mean.Worker()
	if !w.Mode().Dropout {
		return g.mean
	}
	return g.mean.AddProduct(g.logVariance.Scale(0.5).Exp(), w.Normal(1, g.mean.Shape()...).To(g.mean.DType()))
}

// divergence is KL from the standard normal, summed over the batch.
func (g gaussian) divergence() Tensor {
	logVariance := g.logVariance.Precise()
	return g.mean.Precise().Square().Add(logVariance.Exp()).Sub(logVariance).Shift(-1).Sum().Scale(0.5)
}

func (m *Model) encode(b *latent.Batch) (style, content gaussian) {
	state := m.Encode(m.Embed(b.Source), b.Source.Lengths)
	return newGaussian(m.style.Forward(state)), newGaussian(m.content.Forward(state))
}

// latent joins each sentence's content with its own style or, if it is to have another, with that style's mean.
func (m *Model) latent(b *latent.Batch) Tensor {
	style, content := m.encode(b)
	rows := make([]int, len(b.To))
	for i, to := range b.To {
		if rows[i] = to; to == b.From[i] {
			rows[i] = len(model.Slots) + i
		}
	}
	styles := libtorch.Cat(0, m.styleMeans.Cast(), style.mean).Rows(m.Params().Worker().Ints(rows))
	return libtorch.Cat(1, styles, content.mean)
}

type batch struct {
	*Model
	*latent.Batch
	shares []float32 // [batch, source]: t_c, each word's share of its sentence
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	b := batch{Model: m, Batch: m.LayOut(pairs, layout)}
	b.shares = make([]float32, len(b.Source.IDs))
	for i, pair := range pairs {
		for t := range pair.Source {
			b.shares[i*b.Source.Length+t] = 1 / float32(len(pair.Source))
		}
	}
	return b
}

// LogLikelihoods implements model.Batch.
func (b batch) LogLikelihoods() Tensor {
	_, logLikelihoods := b.Teach(b.Batch, b.latent(b.Batch))
	return logLikelihoods
}

// Losses implements model.GameBatch. The names are those of ST², section 2.1.
func (b batch) Losses() (own, adversaries Tensor) {
	w, s := b.Params().Worker(), b.settings
	labels, words, shares := w.Ints(b.From, len(b.From), 1), b.Source.On(w), w.Floats(b.shares, len(b.From), b.Source.Length)
	predict := func(layer nn.Linear, x Tensor) Tensor { return layer.Forward(x).Precise().LogSoftmax() }
	missedStyle := func(y Tensor) Tensor { return y.Gather(1, labels).Sum().Neg() }
	missedWords := func(y Tensor) Tensor { return y.Gather(1, words).Mul(shares).Sum().Neg() }
	entropy := func(y Tensor) Tensor { return y.Exp().Mul(y).Sum().Neg() }

	stylePosterior, contentPosterior := b.encode(b.Batch)
	style, content := stylePosterior.sample(), contentPosterior.sample()
	_, logLikelihoods := b.Teach(b.Batch, libtorch.Cat(1, style, content))
	styleGuess, wordsGuess := predict(b.styleAdversary, content), predict(b.contentAdversary, style)

	jRec, kl := logLikelihoods.Sum().Neg(), stylePosterior.divergence().Add(contentPosterior.divergence())
	jMulS, jMulC := missedStyle(predict(b.styleMultitask, style)), missedWords(predict(b.contentMultitask, content))
	jAdvS, jAdvC := entropy(styleGuess), entropy(wordsGuess) // which the encoder maximises
	jDisS, jDisC := missedStyle(styleGuess), missedWords(wordsGuess)
	own = jRec.AddProduct(kl, w.Scalar(s.KL*min(1, b.Progress/s.Anneal), kl.DType())).
		AddScaled(jMulS, s.StyleMultitask).AddScaled(jAdvS, -s.StyleAdversary).
		AddScaled(jMulC, s.ContentMultitask).AddScaled(jAdvC, -s.ContentAdversary)
	return own, jDisS.Add(jDisC)
}

// Start implements model.Model.
func (m *Model) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	return m.Decode(m.latent(m.LayOut(model.Unpaired(inputs), model.Layout{})))
}

// Spaces implements model.Disentangler.
func (m *Model) Spaces(rewrites []model.Pair) (style, content Tensor) {
	stylePosterior, contentPosterior := m.encode(m.LayOut(rewrites, model.Layout{}))
	return stylePosterior.mean, contentPosterior.mean
}

// Statistics implements model.Settler.
func (m *Model) Statistics() []*nn.Param { return []*nn.Param{m.styleMeans} }

// Settle implements model.Settler. It finds each style's mean style vector, from a sample of its sentences.
func (m *Model) Settle(examples []model.Pair) {
	const most = 512
	for slot := range model.Slots {
		own := slices.DeleteFunc(slices.Clone(examples), func(p model.Pair) bool { return model.SlotOf(p.From) != slot })
		sample := list.Spread(own, most)
		m.Params().Worker().Scope(func() {
			style, _ := m.Spaces(sample)
			m.styleMeans.Tensor().Select(0, slot).Assign(style.SumOver(0).Scale(1 / float64(len(sample))))
		})
	}
}
