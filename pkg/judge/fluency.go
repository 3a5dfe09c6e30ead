package judge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/pretrained"
)

// Fluency is a language model of GPT-2's architecture.
type Fluency struct {
	transformer
	longest, start int
	logits         func(g model.Grid, positions []int) Tensor
}

// OpenFluency loads one by its name on the hub, or from a folder.
func OpenFluency(ctx context.Context, w *libtorch.Worker, name string) (*Fluency, error) {
	base, err := pretrained.Open(ctx, w, hub.Pin{Name: name}, "gpt2")
	if err != nil {
		return nil, err
	}
	var c struct {
		Width      int     `json:"n_embd"`
		Inner      int     `json:"n_inner"`
		Heads      int     `json:"n_head"`
		Layers     int     `json:"n_layer"`
		Words      int     `json:"vocab_size"`
		Positions  int     `json:"n_positions"`
		Start      int     `json:"bos_token_id"`
		Epsilon    float64 `json:"layer_norm_epsilon"`
		Activation string  `json:"activation_function"`
		Damped     bool    `json:"scale_attn_by_inverse_layer_idx"`
	}
	if err := base.ReadConfig(&c); err != nil {
		return nil, err
	} else if c.Activation != "gelu_new" || c.Damped {
		return nil, fault.Inputf("%s departs from GPT-2 in its activation_function or its scale_attn_by_inverse_layer_idx", name)
	}
	f := &Fluency{Base: base, transposed: true, width: c.Width, heads: c.Heads, epsilon: c.Epsilon, longest: c.Positions, start: c.Start}
	if base.Has("transformer.wte.weight") {
		f.prefix = "transformer."
	}
	word, position, last, head := f.table("wte", c.Words), f.table("wpe", c.Positions), f.norm("ln_f"), f.prefix+"wte.weight"
	if base.Has("lm_head.weight") {
		head = base.Require("lm_head.weight", c.Words, c.Width)
	}
	layers := make([]func(model.Grid, Tensor, Tensor) Tensor, c.Layers)
	for i := range layers {
		layers[i] = f.layer(fmt.Sprintf("h.%d.", i), cmp.Or(c.Inner, 4*c.Width))
	}
	f.logits = func(g model.Grid, positions []int) Tensor {
		x, later := word(g.IDs).Add(position(positions)), w.Call("triu", w.Full(math.Inf(-1), libtorch.Float32, g.Length, g.Length), 1)[0]
		for _, layer := range layers {
			x = layer(g, x, later)
			w.Sweep(x, later)
		}
		return f.Constant(head).Linear(last(x))
	}
	return f, base.Err()
}

func (f *Fluency) layer(name string, inner int) func(g model.Grid, x, bias Tensor) Tensor {
	qkv, out := f.linear(name+"attn.c_attn", f.width, 3*f.width), f.linear(name+"attn.c_proj", f.width, f.width)
	expand, reduce := f.linear(name+"mlp.c_fc", f.width, inner), f.linear(name+"mlp.c_proj", inner, f.width)
	first, second := f.norm(name+"ln_1"), f.norm(name+"ln_2")
	return func(g model.Grid, x, bias Tensor) Tensor {
		x = x.Add(out(f.attend(g, qkv(first(x)), bias)))
		return x.Add(reduce(expand(second(x)).TanhGELU()))
	}
}

// Perplexity is that of all the lines' tokens together, or nil if they have none. Each line is read after a start
// token, and one longer than the model's window in several.
func (f *Fluency) Perplexity(ctx context.Context, lines []string) (*float64, error) {
	var read, next [][]int
	for _, line := range lines {
		for ids := range slices.Chunk(f.Tokenizer.Plain(line), f.longest) {
			read, next = append(read, append([]int{f.start}, ids[:len(ids)-1]...)), append(next, ids)
		}
	}
	total, count := 0.0, 0
	err := f.inBatches(ctx, read, func(chosen []int, g model.Grid, positions []int) {
		wanted := make([]int, len(g.IDs))
		for i, sentence := range chosen {
			copy(wanted[i*g.Length:], next[sentence])
		}
		for at, logProbability := range nn.LogProbability(f.logits(g, positions), f.Worker().Ints(wanted)).Doubles() {
			if positions[at] < g.Lengths[at/g.Length] {
				total, count = total+logProbability, count+1
			}
		}
	})
	if count == 0 {
		return nil, err
	}
	return new(math.Exp(-total / float64(count))), err
}
