// Package t5 is T5 and Flan-T5 (Raffel et al., 2020; Chung et al., 2022) as an agent. It learns low-rank adapters
// (Hu et al., 2021) on a base that all agents share, or else a copy of every weight.
package t5

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/nn"
	"restyle/pkg/pretrained"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Architecture is config.json's name for T5.
const Architecture = "t5"

// architecture is config.json.
type architecture struct {
	Width         int     `json:"d_model"`
	HeadWidth     int     `json:"d_kv"`
	Inner         int     `json:"d_ff"`
	Heads         int     `json:"num_heads"`
	Layers        int     `json:"num_layers"`
	DecoderLayers int     `json:"num_decoder_layers"`
	Pieces        int     `json:"vocab_size"`
	Buckets       int     `json:"relative_attention_num_buckets"`
	MostDistance  int     `json:"relative_attention_max_distance"`
	Epsilon       float64 `json:"layer_norm_epsilon"`
	FeedForward   string  `json:"feed_forward_proj"`
	Tied          bool    `json:"tie_word_embeddings"`
	ScalesOutputs *bool   `json:"scale_decoder_outputs"` // Transformers 5 saves this in Tied's place
}

// Model implements model.Model and model.Speller.
type Model struct {
	architecture
	*spelling
	base             *pretrained.Base
	settings         config.T5
	params           *nn.Params
	drop             nn.Dropout
	embedding        weight
	encoder, decoder stack
	head             projection
	plain            *Model // the base alone, once it is needed
}

// Open opens a base that is a T5.
func Open(ctx context.Context, w *libtorch.Worker, pin hub.Pin) (*pretrained.Base, error) {
	base, err := pretrained.Open(ctx, w, pin, Architecture)
	if err != nil {
		return nil, err
	}
	_, err = newModel(base, config.Model{})
	return base, err
}

// New makes an agent that writes as its base does.
func New(w *libtorch.Worker, settings config.Model, v *Vocabulary) (*Model, error) {
	base, err := pretrained.Open(context.Background(), w, settings.Pretrained, Architecture)
	if err != nil {
		return nil, err
	}
	m, err := newModel(base, settings)
	if err != nil {
		return nil, err
	}
	m.spelling = newSpelling(base.Tokenizer, m.Pieces, v)
	return m, nil
}

// newModel has no parameters if the settings name no method.
func newModel(base *pretrained.Base, settings config.Model) (*Model, error) {
	m := &Model{base: base, settings: settings.T5, params: nn.NewParams(base.Worker()), drop: nn.Dropout(settings.Dropout)}
	m.architecture = architecture{Buckets: 32, MostDistance: 128, Epsilon: 1e-6, FeedForward: "relu", Tied: true}
	if err := base.ReadConfig(&m.architecture); err != nil {
		return nil, err
	}
	pieces := base.Tokenizer.Pieces
	switch {
	case m.FeedForward != "relu" && m.FeedForward != "gated-gelu":
		return nil, fault.Inputf("%s has the feed_forward_proj %q, and restyle has only relu and gated-gelu", base.Name, m.FeedForward)
	case len(pieces) > m.Pieces || !slices.Equal(pieces[:min(len(pieces), len(reservedPieces))], reservedPieces):
		return nil, fault.Inputf("%s does not have T5's kind of tokenizer, which starts with %s and fits vocab_size", base.Name, strings.Join(reservedPieces, " "))
	}
	m.embedding = m.newWeight("shared.weight", m.Pieces, m.Width)
	m.encoder, m.decoder = m.newStack("encoder", m.Layers), m.newStack("decoder", cmp.Or(m.DecoderLayers, m.Layers))
	if m.head.weights = []weight{m.embedding}; base.Has("lm_head.weight") {
		m.head.weights[0] = m.newWeight("lm_head.weight", m.Pieces, m.Width)
	} else if !m.Tied {
		base.Require("lm_head.weight", m.Pieces, m.Width)
	}
	m.head.Model, m.head.names = m, []string{m.head.weights[0].name}
	return m, base.Err()
}

// stack is the encoder or the decoder.
type stack struct {
	blocks          []block
	positions, norm weight // the bias of each bucket of distances, [buckets, heads], and the last gain
}

type block struct {
	selfNorm, crossNorm, feedNorm weight
	self, selfOut                 projection // q, k and v; o
	query, memory, crossOut       projection // the decoder's q; k and v; o
	expand, reduce                projection
}

func (m *Model) newStack(name string, layers int) (s stack) {
	width, attended, expand := m.Width, m.Heads*m.HeadWidth, []string{"wi"}
	if m.FeedForward == "gated-gelu" {
		expand = []string{"wi_0", "wi_1"}
	}
	for i := range layers {
		var b block
		path, sublayer := "", 0
		next := func(module string) weight {
			layer := fmt.Sprintf("%s.block.%d.layer.%d.", name, i, sublayer)
			path, sublayer = layer+module, sublayer+1
			return m.newWeight(layer+"layer_norm.weight", width)
		}
		b.selfNorm = next("SelfAttention")
		b.self, b.selfOut = m.newProjection(path, width, attended, "q", "k", "v"), m.newProjection(path, attended, width, "o")
		if name == "decoder" {
			b.crossNorm = next("EncDecAttention")
			b.query, b.memory = m.newProjection(path, width, attended, "q"), m.newProjection(path, width, attended, "k", "v")
			b.crossOut = m.newProjection(path, attended, width, "o")
		}
		b.feedNorm = next("DenseReluDense")
		b.expand, b.reduce = m.newProjection(path, width, m.Inner, expand...), m.newProjection(path, m.Inner, width, "wo")
		if s.blocks = append(s.blocks, b); m.base.Err() != nil {
			break
		}
	}
	s.positions = m.newWeight(name+".block.0.layer.0.SelfAttention.relative_attention_bias.weight", m.Buckets, m.Heads)
	s.norm = m.newWeight(name+".final_layer_norm.weight", width)
	return s
}

// Params implements model.Model.
func (m *Model) Params() *nn.Params { return m.params }

// Encoder implements model.Model.
func (m *Model) Encoder() []*nn.Param { return m.params.Under("encoder") }

// Copies implements model.Model.
func (m *Model) Copies() bool { return true }

func (m *Model) worker() *libtorch.Worker { return m.params.Worker() }
