// Package latent is what the models that squeeze a sentence into one vector share: an encoder, and a decoder
// that is fed such a vector at every step.
package latent

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Vocabulary is what a Coder reads and writes.
type Vocabulary struct {
	Words *text.Vocabulary[text.Token] `json:"words"`
}

// NewVocabulary takes the tokens that recur in the targets.
func NewVocabulary(pairs []model.Pair, settings config.Model) *Vocabulary {
	var counts text.Counter[text.Token]
	for _, pair := range pairs {
		counts.Add(pair.Target...)
	}
	return &Vocabulary{model.NewTokenVocabulary(&counts, 2, settings.Vocabulary)}
}

// Coder is the encoder and the decoder. A model that embeds it needs only Prepare and Start besides.
type Coder struct {
	words   *text.Vocabulary[text.Token]
	params  *nn.Params
	word    nn.Embedding
	encoder nn.BiLSTM
	decoder nn.LSTM
	output  nn.Linear
	drop    nn.Dropout
}

// NewCoder makes one whose decoder is fed vectors of latentWidth.
func NewCoder(w *libtorch.Worker, settings config.Model, v *Vocabulary, latentWidth int) *Coder {
	const deviation = 0.5
	params, width, drop := nn.NewParams(w), settings.Width, nn.Dropout(settings.Dropout)
	p := params.Root()
	c := &Coder{
		words: v.Words, params: params, drop: drop,
		word:    nn.NewNamedEmbedding(p.Sub("word"), model.TokenNames(v.Words), width, deviation),
		encoder: nn.NewBiLSTM(p.Sub("encoder"), width, width, settings.Layers, drop),
		decoder: nn.NewLSTM(p.Sub("decoder"), width+latentWidth, width, settings.Layers, drop),
	}
	c.output = c.NewWordLayer(p.Sub("output"), width)
	return c
}

// NewWordLayer makes a layer with an output for each word, which a model with other words can inherit.
func (c *Coder) NewWordLayer(p nn.Path, in int) nn.Linear {
	layer := nn.NewLinear(p, in, c.words.Len())
	layer.Weight.RowNames, layer.Bias.RowNames = c.word.Weight.RowNames, c.word.Weight.RowNames
	return layer
}

// Params implements model.Model.
func (c *Coder) Params() *nn.Params { return c.params }

// Output implements model.Model.
func (c *Coder) Output() *text.Vocabulary[text.Token] { return c.words }

// Encoder implements model.Model.
func (c *Coder) Encoder() []*nn.Param { return c.params.Under("encoder") }

// Copies implements model.Model.
func (c *Coder) Copies() bool { return false }

// MustCopy implements model.Model.
func (c *Coder) MustCopy(text.Token) bool { return false }

// Batch is pairs laid out for a Coder.
type Batch struct {
	Source, Target model.Grid
	From, To       []int // slots
	Progress       float64
	read           []int         // [batch, target]: Start, then the target
	targets        model.Targets // as rows of the flattened [batch, target]
}

// LayOut numbers the pairs.
func (c *Coder) LayOut(pairs []model.Pair, layout model.Layout) *Batch {
	b := &Batch{Progress: layout.Progress}
	sources, targets := make([][]text.Token, len(pairs)), make([][]text.Token, len(pairs))
	for i, pair := range pairs {
		sources[i], targets[i] = pair.Source, pair.Target
		b.From, b.To = append(b.From, model.SlotOf(pair.From)), append(b.To, model.SlotOf(pair.To))
	}
	b.Source, b.Target = model.NewGrid(sources, c.words), model.NewGrid(targets, c.words)
	for i, length := range b.Target.Lengths {
		b.read = append(append(b.read, search.Start), b.Target.IDs[i*b.Target.Length:][:b.Target.Length-1]...)
		for t := range length {
			b.targets.Add(i*b.Target.Length+t, b.Target.IDs[i*b.Target.Length+t], i)
		}
	}
	return b
}

// Arrays implements model.Batch.
func (b *Batch) Arrays() map[string]any {
	return map[string]any{
		"source": b.Source.IDs, "lengths": b.Source.Lengths, "from": b.From, "to": b.To,
		"read": b.read, "target": b.Target.IDs, "positions": b.targets.Positions,
	}
}

// Embed is the words of a grid, [batch, time, width].
func (c *Coder) Embed(g model.Grid) Tensor {
	return c.drop.Forward(c.word.Forward(g.On(c.params.Worker())))
}

// Encode maps embedded sentences [batch, time, width] to [batch, width].
func (c *Coder) Encode(x Tensor, lengths []int) Tensor {
	return x.Worker().Only(func() Tensor { return nn.FinalStates(c.encoder.Forward(x, lengths), lengths) })
}

// Teach feeds the decoder the targets, under latent [batch, latentWidth]. It returns the decoder's states
// [batch, time, width], and each target's log-likelihood.
func (c *Coder) Teach(b *Batch, latent Tensor) (states, logLikelihoods Tensor) {
	w, size, time := c.params.Worker(), len(b.To), b.Target.Length
	x := c.drop.Forward(c.word.Forward(w.Ints(b.read, size, time)))
	c.decoder.Given(latent, func(latent Tensor) {
		states = c.decoder.Forward(libtorch.Cat(2, x, latent.Unsqueeze(1).Expand(-1, time, -1)))
	})
	return states, b.targets.LogLikelihoods(states.Reshape(size*time, -1), size, func(rows Tensor, t model.Targets) Tensor {
		return c.output.LogProbability(c.drop.Forward(rows), w.Ints(t.Words))
	})
}

// Improvise runs the decoder on its own output, and returns its states [batch, time, width]. Each step reads the mean
// of the word vectors under the last one's softmax, so that the whole is differentiable.
func (c *Coder) Improvise(latent Tensor, time int, temperature float64) Tensor {
	w, size := c.params.Worker(), latent.Size(0)
	x := c.word.Forward(w.Ints(slices.Repeat([]int{search.Start}, size)))
	carry, states := c.decoder.State(w.Zeros(x.DType(), x.Shape()...)), make([]Tensor, time)
	blend := c.word.Weight.Cast().ReuseTransposed()
	c.decoder.Given(latent, func(latent Tensor) {
		c.params.Unrolled(time, func(t int) {
			if t > 0 {
				x = blend(c.output.Forward(states[t-1]).Scale(1 / temperature).Softmax())
			}
			states[t], carry = c.decoder.Step(libtorch.Cat(1, c.drop.Forward(x), latent), carry)
		})
	})
	return libtorch.Stack(1, states...)
}

// Decode starts a search from latent [sentences, latentWidth].
func (c *Coder) Decode(latent Tensor) (search.State, []text.Lexicon) {
	w, size := c.params.Worker(), latent.Size(0)
	lexicons := model.PlainLexicons(c.words, size)
	type frame = search.Frame[struct{}]
	advance := func(f frame, tokens []int) (Tensor, []Tensor, []struct{}) {
		fed := f.Memory[0].Unsqueeze(1).Expand(-1, f.Width(), -1).Reshape(len(tokens), -1)
		h, carry := c.decoder.Step(libtorch.Cat(1, c.word.Forward(w.Ints(tokens)), fed), f.Carry)
		return c.output.Forward(h).LogSoftmax(), carry, f.Notes
	}
	carry := c.decoder.State(w.Zeros(latent.DType(), size, c.word.Weight.Tensor().Size(1)))
	return search.NewRecurrent(frame{Memory: []Tensor{latent}, Carry: carry, Notes: make([]struct{}, size)}, advance), lexicons
}
