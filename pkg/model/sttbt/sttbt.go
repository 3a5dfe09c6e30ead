// Package sttbt is style transfer through back-translation (Prabhumoye et al., 2018). A sentence is translated into
// French, which loses much of its style, and encoded. Each style has a decoder of its own, which a classifier of styles
// guides. The model here reads the French: package agent has it translated.
package sttbt

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Vocabulary is the words of both languages.
type Vocabulary struct {
	French *text.Vocabulary[text.Token] `json:"french"`
	Words  *text.Vocabulary[text.Token] `json:"words"`
}

// NewVocabulary takes the tokens that recur on each side.
func NewVocabulary(pairs []model.Pair, settings config.Model) *Vocabulary {
	var counts [2]text.Counter[text.Token]
	for _, pair := range pairs {
		counts[0].Add(pair.Source...)
		counts[1].Add(pair.Target...)
	}
	return &Vocabulary{model.NewTokenVocabulary(&counts[0], 2, settings.Vocabulary), model.NewTokenVocabulary(&counts[1], 2, settings.Vocabulary)}
}

// Model implements model.Model and model.Game.
type Model struct {
	vocabulary           *Vocabulary
	settings             config.STTBT
	params               *nn.Params
	french, word, judged nn.Embedding // of the source, of the target, and the classifier's own
	encoder              nn.BiLSTM
	decoders             [2]decoder
	classifier           nn.TextCNN
	drop                 nn.Dropout
}

type decoder struct {
	lstm        nn.LSTM
	mix, output nn.Linear
}

// New makes a model with random weights.
func New(w *libtorch.Worker, settings config.Model, v *Vocabulary) *Model {
	const deviation, widestFilter = 0.5, 5
	params, width, drop, words := nn.NewParams(w), settings.Width, nn.Dropout(settings.Dropout), model.TokenNames(v.Words)
	p, narrow := params.Root(), max(1, width/4)
	m := &Model{
		vocabulary: v, settings: settings.STTBT, params: params, drop: drop,
		french:     nn.NewNamedEmbedding(p.Sub("french"), model.TokenNames(v.French), width, deviation),
		word:       nn.NewNamedEmbedding(p.Sub("word"), words, width, deviation),
		encoder:    nn.NewBiLSTM(p.Sub("encoder"), width, width, settings.Layers, drop),
		judged:     nn.NewNamedEmbedding(p.Sub("classifier").Sub("word"), words, narrow, deviation),
		classifier: nn.NewTextCNN(p.Sub("classifier"), narrow, narrow, widestFilter, len(model.Slots), drop),
	}
	for style := range m.decoders {
		own := p.Sub("decoders").Sub(style)
		d := decoder{nn.NewLSTM(own.Sub("lstm"), 2*width, width, settings.Layers, drop), nn.NewLinear(own.Sub("mix"), 2*width, width), nn.NewLinear(own.Sub("output"), width, len(words))}
		d.output.Weight.RowNames, d.output.Bias.RowNames = words, words
		m.decoders[style] = d
	}
	return m
}

// Params implements model.Model.
func (m *Model) Params() *nn.Params { return m.params }

// Output implements model.Model.
func (m *Model) Output() *text.Vocabulary[text.Token] { return m.vocabulary.Words }

// Encoder implements model.Model.
func (m *Model) Encoder() []*nn.Param { return m.params.Under("french", "encoder") }

// Adversaries implements model.Game.
func (m *Model) Adversaries() []*nn.Param { return m.params.Under("classifier") }

// Copies implements model.Model.
func (m *Model) Copies() bool { return false }

// MustCopy implements model.Model.
func (m *Model) MustCopy(text.Token) bool { return false }

type batch struct {
	*Model
	source, target model.Grid
	styles         []int
	progress       float64
}

// Prepare implements model.Model.
func (m *Model) Prepare(pairs []model.Pair, layout model.Layout) model.Batch {
	return m.layOut(pairs, layout)
}

func (m *Model) layOut(pairs []model.Pair, layout model.Layout) batch {
	b, sources, targets := batch{Model: m, progress: layout.Progress}, make([][]text.Token, len(pairs)), make([][]text.Token, len(pairs))
	for i, pair := range pairs {
		sources[i], targets[i], b.styles = pair.Source, pair.Target, append(b.styles, model.SlotOf(pair.To))
	}
	b.source, b.target = model.NewGrid(sources, m.vocabulary.French), model.NewGrid(targets, m.vocabulary.Words)
	return b
}

// Arrays implements model.Batch.
func (b batch) Arrays() map[string]any {
	return map[string]any{"source": b.source.IDs, "lengths": b.source.Lengths, "target": b.target.IDs, "target_lengths": b.target.Lengths, "to": b.styles}
}

// encode gives z: the states [batch, source, width], the bias that hides their padding, and the last [batch, 1, width].
func (b batch) encode() []Tensor {
	w := b.params.Worker()
	states := b.encoder.Forward(b.drop.Forward(b.french.Forward(b.source.On(w))), b.source.Lengths)
	return []Tensor{states, b.source.PaddingBias(w), nn.FinalStates(states, b.source.Lengths).Unsqueeze(1)}
}

// fed puts z's last state beside each word of ids [batch, positions].
func (m *Model) fed(z []Tensor, ids Tensor) Tensor {
	return libtorch.Cat(2, m.drop.Forward(m.word.Forward(ids)), z[2].Expand(-1, ids.Size(1), -1))
}

// logits attends from a decoder's states [batch, positions, width], giving [batch, positions, words].
func (m *Model) logits(d decoder, z []Tensor, h Tensor) Tensor {
	context := nn.Attend(h, z[0], z[1])
	return d.output.Forward(m.drop.Forward(d.mix.Forward(libtorch.Cat(2, h, context)).Tanh()))
}

// teach feeds each style's decoder its rows' targets, and shows seen their ids and logits. It returns every row's log-likelihood.
func (b batch) teach(seen func(style int, lengths []int, ids, logits Tensor)) Tensor {
	w, z, time := b.params.Worker(), b.encode(), b.target.Length
	var total Tensor
	for style, d := range b.decoders {
		var rows []int
		for row, own := range b.styles {
			if own == style {
				rows = append(rows, row)
			}
		}
		if rows == nil {
			continue
		}
		index, lengths := w.Ints(rows), list.Pick(b.target.Lengths, rows)
		own, ids := []Tensor{z[0].IndexSelect(0, index), z[1].IndexSelect(0, index), z[2].IndexSelect(0, index)}, b.target.On(w).IndexSelect(0, index)
		read := libtorch.Cat(1, w.Full(search.Start, libtorch.Int64, len(rows), 1), ids.Narrow(1, 0, time-1))
		logits := b.logits(d, own, d.lstm.Forward(b.fed(own, read)))
		words := nn.LogProbability(logits.Reshape(len(rows)*time, -1), ids.Reshape(-1)).Reshape(len(rows), time)
		if !total.Defined() {
			total = w.Zeros(words.DType(), len(b.styles))
		}
		total = total.ScatterAdd(0, index, words.Mul(model.PaddingBias(w, lengths, time).Squeeze(1).Exp()).SumOver(1))
		seen(style, lengths, ids, logits)
	}
	return total
}

// LogLikelihoods implements model.Batch.
func (b batch) LogLikelihoods() Tensor { return b.teach(func(int, []int, Tensor, Tensor) {}) }

// Losses implements model.GameBatch: L_recon + λ·L_class, and the classifier's cross-entropy on real text. For L_class it
// reads the mean of the word vectors under each softmax. λ rises over the first half, while the classifier learns.
func (b batch) Losses() (own, classifier Tensor) {
	w := b.params.Worker()
	var guided, taught []Tensor
	own = b.teach(func(style int, lengths []int, ids, logits Tensor) {
		missed := func(words Tensor) Tensor {
			return nn.LogProbability(b.classifier.Forward(words, lengths), w.Ints(slices.Repeat([]int{style}, len(lengths)))).Neg()
		}
		guided = append(guided, missed(logits.Softmax().Linear(b.judged.Weight.Cast().T(), Tensor{})))
		taught = append(taught, missed(b.judged.Forward(ids)))
	}).Sum().Neg()
	lambda := w.Scalar(b.settings.Classifier*min(1, 2*b.progress), own.DType())
	return own.AddProduct(libtorch.Cat(0, guided...).Sum(), lambda), libtorch.Cat(0, taught...).Sum()
}

// Start implements model.Model. The inputs must all lead to one style.
func (m *Model) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	w, b := m.params.Worker(), m.layOut(model.Unpaired(inputs), model.Layout{})
	z, d, lexicons := b.encode(), m.decoders[b.styles[0]], model.PlainLexicons(m.vocabulary.Words, len(inputs))
	type frame = search.Frame[struct{}]
	advance := func(f frame, tokens []int) (Tensor, []Tensor, []struct{}) {
		h, carry := d.lstm.Step(m.fed(f.Memory, w.Ints(tokens, len(f.Sentences), f.Width())).Reshape(len(tokens), -1), f.Carry)
		return m.logits(d, f.Memory, h.Reshape(len(f.Sentences), f.Width(), -1)).Reshape(len(tokens), -1).LogSoftmax(), carry, f.Notes
	}
	carry := d.lstm.State(w.Zeros(z[0].DType(), len(inputs), z[0].Size(2)))
	return search.NewRecurrent(frame{Memory: z, Carry: carry, Notes: make([]struct{}, len(inputs))}, advance), lexicons
}
