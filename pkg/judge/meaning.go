package judge

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"restyle/libtorch"
	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/model"
	"restyle/pkg/pretrained"
)

// Meaning is a sentence encoder of BERT's architecture, as Sentence Transformers runs it.
type Meaning struct {
	transformer
	longest  int  // in tokens; the rest of a line is not read
	firstOne bool // it pools by taking the first token, and not the mean
	encode   func(g model.Grid, positions []int) Tensor
}

// OpenMeaning loads one by its name on the hub, or from a folder.
func OpenMeaning(ctx context.Context, w *libtorch.Worker, name string) (*Meaning, error) {
	base, err := pretrained.Open(ctx, w, hub.Pin{Name: name}, "bert")
	if err != nil {
		return nil, err
	}
	var c struct {
		Width      int     `json:"hidden_size"`
		Inner      int     `json:"intermediate_size"`
		Heads      int     `json:"num_attention_heads"`
		Layers     int     `json:"num_hidden_layers"`
		Words      int     `json:"vocab_size"`
		Positions  int     `json:"max_position_embeddings"`
		Types      int     `json:"type_vocab_size"`
		Epsilon    float64 `json:"layer_norm_eps"`
		Activation string  `json:"hidden_act"`
	}
	if err := base.ReadConfig(&c); err != nil {
		return nil, err
	} else if c.Activation != "gelu" {
		return nil, fault.Inputf("%s has the hidden_act %q, and restyle has only gelu", name, c.Activation)
	}
	m := &Meaning{Base: base, width: c.Width, heads: c.Heads, epsilon: c.Epsilon, longest: c.Positions}
	if err := m.readModules(); err != nil {
		return nil, err
	}
	word, position := m.table("embeddings.word_embeddings", c.Words), m.table("embeddings.position_embeddings", c.Positions)
	kind, first := m.table("embeddings.token_type_embeddings", c.Types), m.norm("embeddings.LayerNorm")
	layers := make([]func(model.Grid, Tensor, Tensor) Tensor, c.Layers)
	for i := range layers {
		layers[i] = m.layer(fmt.Sprintf("encoder.layer.%d.", i), c.Inner)
	}
	m.encode = func(g model.Grid, positions []int) Tensor {
		x, bias := first(word(g.IDs).Add(position(positions)).Add(kind([]int{0}))), g.PaddingBias(w).Unsqueeze(1)
		for _, layer := range layers {
			x = layer(g, x, bias)
			w.Sweep(x, bias)
		}
		return x
	}
	return m, base.Err()
}

func (m *Meaning) readModules() error {
	var modules []struct{ Path, Type string }
	var limit struct {
		Tokens int `json:"max_seq_length"`
	}
	if err := m.ReadJSON("modules.json", &modules); err != nil {
		return err
	} else if err := m.ReadJSON("sentence_bert_config.json", &limit); err != nil {
		return err
	} else if limit.Tokens > 0 {
		m.longest = min(m.longest, limit.Tokens)
	}
	for _, module := range modules {
		var pooling struct {
			First bool   `json:"pooling_mode_cls_token"`
			Mean  bool   `json:"pooling_mode_mean_tokens"`
			Mode  string `json:"pooling_mode"`
		}
		if strings.HasSuffix(module.Type, ".Transformer") || strings.HasSuffix(module.Type, ".Normalize") {
			continue
		} else if err := m.ReadJSON(module.Path+"/"+hub.ConfigFile, &pooling); err != nil {
			return err
		}
		if m.firstOne = pooling.First || pooling.Mode == "cls"; m.firstOne == (pooling.Mean || pooling.Mode == "mean") {
			return fault.Inputf("%s has the module %s, and restyle can only pool by the mean or by the first token", m.Name, module.Path)
		}
	}
	return nil
}

func (m *Meaning) layer(name string, inner int) func(g model.Grid, x, bias Tensor) Tensor {
	square := func(module string) func(Tensor) Tensor { return m.linear(name+"attention."+module, m.width, m.width) }
	q, k, v, out := square("self.query"), square("self.key"), square("self.value"), square("output.dense")
	expand, reduce := m.linear(name+"intermediate.dense", m.width, inner), m.linear(name+"output.dense", inner, m.width)
	attended, fed := m.norm(name+"attention.output.LayerNorm"), m.norm(name+"output.LayerNorm")
	return func(g model.Grid, x, bias Tensor) Tensor {
		x = attended(x.Add(out(m.attend(g, libtorch.Cat(1, q(x), k(x), v(x)), bias))))
		return fed(x.Add(reduce(expand(x).GELU())))
	}
}

// Kept is the mean cosine between each rewrite and its source, times 100.
func (m *Meaning) Kept(ctx context.Context, rewrites, sources []string) (mean float64, err error) {
	lines, room := slices.Compact(slices.Sorted(slices.Values(slices.Concat(rewrites, sources)))), m.longest-len(m.Tokenizer.Wrap(nil))
	sentences, vectors := make([][]int, len(lines)), map[string][]float64{}
	for i, line := range lines {
		ids := m.Tokenizer.Plain(line)
		sentences[i] = m.Tokenizer.Wrap(ids[:min(len(ids), room)])
	}
	if err := m.inBatches(ctx, sentences, func(chosen []int, g model.Grid, positions []int) {
		states := m.encode(g, positions).Doubles()
		for i, sentence := range chosen {
			vector := make([]float64, m.width)
			for t := 0; t < g.Lengths[i] && (t == 0 || !m.firstOne); t++ {
				floats.Add(vector, states[(i*g.Length+t)*m.width:][:m.width])
			}
			floats.Scale(1/math.Sqrt(floats.Dot(vector, vector)), vector)
			vectors[lines[sentence]] = vector
		}
	}); err != nil {
		return 0, err
	}
	for i, rewrite := range rewrites {
		mean += 100 * floats.Dot(vectors[rewrite], vectors[sources[i]]) / float64(len(rewrites))
	}
	return mean, nil
}
