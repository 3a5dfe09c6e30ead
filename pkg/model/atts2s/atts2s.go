// Package atts2s is MAST's AttS2S: a bidirectional LSTM encoder, and an LSTM decoder with Luong's general
// attention and input feeding. It has no way to copy.
package atts2s

import (
	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Vocabulary is what the model reads and writes.
type Vocabulary struct {
	Source *text.Vocabulary[text.Token] `json:"source"`
	Target *text.Vocabulary[text.Token] `json:"target"`
	// Styles each have an output layer, as in MulT, or else a vector that is added to each source word.
	// A lone style needs neither.
	Styles *text.Vocabulary[string] `json:"styles"`
}

// NewVocabulary takes the commonest tokens of each side.
func NewVocabulary(pairs []model.Pair, settings config.Model) *Vocabulary {
	var source, target text.Counter[text.Token]
	styles := text.NewVocabulary[string]()
	for _, pair := range pairs {
		styles.Add(pair.To)
		source.Add(pair.Source...)
		target.Add(pair.Target...)
	}
	if styles.Len() == 1 && settings.Outputs != "separate" {
		styles = text.NewVocabulary[string]()
	}
	return &Vocabulary{model.NewTokenVocabulary(&source, 1, settings.Vocabulary), model.NewTokenVocabulary(&target, 1, settings.Vocabulary), styles}
}

// Model implements model.Model.
type Model struct {
	vocabulary            *Vocabulary
	params                *nn.Params
	source, target, style nn.Embedding
	encoder               nn.BiLSTM
	decoder               nn.LSTM
	bridge, key, mix      nn.Linear
	outputs               []nn.Linear // one, or one for each style
	drop                  nn.Dropout
}

// New makes a model with random weights.
func New(w *libtorch.Worker, settings config.Model, v *Vocabulary) *Model {
	const deviation = 1
	params, width, drop := nn.NewParams(w), settings.Width, nn.Dropout(settings.Dropout)
	p := params.Root()
	m := &Model{
		vocabulary: v, params: params, drop: drop,
		source:  nn.NewNamedEmbedding(p.Sub("source"), model.TokenNames(v.Source), width, deviation),
		target:  nn.NewNamedEmbedding(p.Sub("target"), model.TokenNames(v.Target), width, deviation),
		encoder: nn.NewBiLSTM(p.Sub("encoder"), width, width, settings.Layers, drop),
		bridge:  nn.NewLinear(p.Sub("bridge"), width, width),
		decoder: nn.NewLSTM(p.Sub("decoder"), 2*width, width, settings.Layers, drop),
		key:     nn.NewProjection(p.Sub("key"), width, width),
		mix:     nn.NewLinear(p.Sub("mix"), 2*width, width),
	}
	outputs := []nn.Path{p.Sub("output")}
	if settings.Outputs == "separate" {
		outputs = nil
		for _, style := range v.Styles.Entries() {
			outputs = append(outputs, p.Sub("output").Sub(style))
		}
	}
	for _, path := range outputs {
		m.outputs = append(m.outputs, nn.NewProjection(path, width, v.Target.Len()))
	}
	// At PyTorch's scale the source fades through the layers, and attention takes thousands of steps to catch on.
	const gain = 2.0
	for _, param := range params.All() {
		if param.Tensor().Rank() == 2 && param.RowNames == nil && !w.Mode().Blank { // blank weights are about to be loaded
			w.NoGrad(func() { param.Tensor().Assign(param.Tensor().Scale(gain)) })
		}
	}
	for _, output := range m.outputs {
		output.Weight.RowNames = m.target.Weight.RowNames
	}
	if v.Styles.Len() > 0 && settings.Outputs != "separate" {
		m.style = nn.NewNamedEmbedding(p.Sub("style"), v.Styles.Entries(), width, deviation)
	}
	return m
}

// Params implements model.Model.
func (m *Model) Params() *nn.Params { return m.params }

// Output implements model.Model.
func (m *Model) Output() *text.Vocabulary[text.Token] { return m.vocabulary.Target }

// Encoder implements model.Model.
func (m *Model) Encoder() []*nn.Param { return m.params.Under("source", "encoder", "bridge") }

// Copies implements model.Model.
func (m *Model) Copies() bool { return false }

// MustCopy implements model.Model.
func (m *Model) MustCopy(text.Token) bool { return false }

// encode returns the memory (keys and values [batch, source, width], and the padding's bias) and the
// decoder's first carry.
func (m *Model) encode(b *batch) (memory, carry []Tensor) {
	w := m.params.Worker()
	x := m.source.Forward(w.Ints(b.source, b.size, b.sourceLength))
	if m.style.Weight != nil {
		x = x.Add(m.style.Forward(w.Ints(b.styles, b.size, 1)))
	}
	values := m.encoder.Forward(m.drop.Forward(x), b.lengths)
	initial := m.bridge.Forward(nn.FinalStates(values, b.lengths)).Tanh()
	carry = append(m.decoder.State(initial), w.Zeros(initial.DType(), initial.Shape()...))
	return []Tensor{m.key.Forward(values), values, model.PaddingBias(w, b.lengths, b.sourceLength)}, carry
}

// attention maps queries [sentences, rows each, width] to contexts of the same shape.
func attention(memory []Tensor) func(Tensor) Tensor {
	keys, values, padding := memory[0], memory[1], memory[2]
	score, read := keys.Reuse(), values.T().Reuse()
	return func(query Tensor) Tensor { return read(score(query).Add(padding).Softmax()) }
}

// step reads one embedded token [rows, width]. The carry is the LSTM's state, then Luong's attentional
// vector h̃, which both predicts the next token and is fed to the next step.
func (m *Model) step(token Tensor, carry []Tensor, sentences int, attend func(Tensor) Tensor) []Tensor {
	last := len(carry) - 1
	h, state := m.decoder.Step(libtorch.Cat(1, token, carry[last]), carry[:last])
	context := attend(h.Reshape(sentences, -1, h.Size(1))).Reshape(h.Shape()...)
	return append(state, m.mix.Forward(m.drop.Forward(libtorch.Cat(1, h, context))).Tanh())
}

// logits maps h̃ [rows, width] to [rows, vocabulary], through the output layer of each row's style.
func (m *Model) logits(attentional Tensor, styleOf func(row int) int) Tensor {
	if len(m.outputs) == 1 {
		return m.outputs[0].Forward(attentional)
	}
	w, rows := m.params.Worker(), make([][]int, len(m.outputs))
	for row := range attentional.Size(0) {
		rows[styleOf(row)] = append(rows[styleOf(row)], row)
	}
	var parts []Tensor
	places, placed := make([]int, attentional.Size(0)), 0
	for style, own := range rows {
		if len(own) > 0 {
			parts = append(parts, m.outputs[style].Forward(attentional.Rows(w.Ints(own))))
		}
		for _, row := range own {
			places[row], placed = placed, placed+1
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return libtorch.Cat(0, parts...).Rows(w.Ints(places))
}

// LogLikelihoods implements model.Batch.
func (b *batch) LogLikelihoods() Tensor {
	m, w := b.model, b.model.params.Worker()
	memory, carry := m.encode(b)
	tokens := m.drop.Forward(m.target.Forward(w.Ints(b.read, b.targetLength, b.size))).Unbind(0)
	attend, attentional := attention(memory), make([]Tensor, len(tokens))
	m.params.Unrolled(len(tokens), func(t int) {
		carry = m.step(tokens[t], carry, b.size, attend)
		attentional[t] = carry[len(carry)-1]
	})
	return b.targets.LogLikelihoods(libtorch.Cat(0, attentional...), b.size, func(rows Tensor, t model.Targets) Tensor {
		if len(m.outputs) == 1 {
			return m.outputs[0].LogProbability(rows, w.Ints(t.Words))
		}
		return nn.LogProbability(m.logits(rows, func(row int) int { return b.styles[t.Owners[row]%b.size] }), w.Ints(t.Words))
	})
}

// Start implements model.Model.
func (m *Model) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	b := m.layOut(model.Unpaired(inputs), model.Layout{})
	memory, carry := m.encode(b)
	lexicons := model.PlainLexicons(m.vocabulary.Target, len(inputs))
	type frame = search.Frame[struct{}]
	advance := func(f frame, tokens []int) (Tensor, []Tensor, []struct{}) {
		carry := m.step(m.target.Forward(m.params.Worker().Ints(tokens)), f.Carry, len(f.Sentences), attention(f.Memory))
		styleOf := func(row int) int { return b.styles[f.Sentences[row/f.Width()]] }
		return m.logits(carry[len(carry)-1], styleOf).LogSoftmax(), carry, f.Notes
	}
	return search.NewRecurrent(frame{Memory: memory, Carry: carry, Notes: make([]struct{}, len(inputs))}, advance), lexicons
}
