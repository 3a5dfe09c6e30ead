package judge

import (
	"context"
	"math"

	"restyle/libtorch"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/pretrained"
	"restyle/pkg/train"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// transformer is what the two pretrained judges share. Their activations are [sentences·length, width].
type transformer struct {
	*pretrained.Base
	prefix       string // of every weight's name
	transposed   bool   // its matrices are stored as [in, out]
	width, heads int
	epsilon      float64
}

func (t transformer) table(name string, rows int) func(ids []int) Tensor {
	name = t.Require(t.prefix+name+".weight", rows, t.width)
	return func(ids []int) Tensor { return t.Tensor(name).Rows(t.Worker().Ints(ids)) }
}

func (t transformer) linear(name string, in, out int) func(Tensor) Tensor {
	shape := []int{out, in}
	if t.transposed {
		shape = []int{in, out}
	}
	weight, bias := t.Require(t.prefix+name+".weight", shape...), t.Require(t.prefix+name+".bias", out)
	return func(x Tensor) Tensor {
		y := t.Derive(weight, func() Tensor {
			if t.transposed {
				return t.Read(weight).T()
			}
			return t.Read(weight)
		}).Linear(x)
		y.Accumulate(t.Tensor(bias))
		return y
	}
}

func (t transformer) norm(name string) func(Tensor) Tensor {
	weight, bias := t.Require(t.prefix+name+".weight", t.width), t.Require(t.prefix+name+".bias", t.width)
	return func(x Tensor) Tensor {
		return x.Worker().Call("layer_norm", x, []int{t.width}, t.Tensor(weight), t.Tensor(bias), t.epsilon)[0]
	}
}

// attend reads the queries, keys and values that lie side by side in qkv.
func (t transformer) attend(g model.Grid, qkv, bias Tensor) Tensor {
	heads := func(part int) Tensor {
		return qkv.Heads(len(g.Lengths), t.heads, t.width/t.heads, part*t.width)
	}
	return heads(0).Attend(heads(1), heads(2), bias, math.Sqrt(float64(t.heads)/float64(t.width))).Transpose(1, 2).Reshape(-1, t.width)
}

// inBatches shows body the sentences in grids of like length, with their numbers and each cell's position.
func (t transformer) inBatches(ctx context.Context, sentences [][]int, body func(chosen []int, g model.Grid, positions []int)) error {
	const tokens = 512
	lengths := make([]int, len(sentences))
	for i, ids := range sentences {
		lengths[i] = len(ids)
	}
	batches := train.NewBatches(lengths, tokens, 0, 0)
	for index := 0; index < min(batches.PerEpoch(), len(sentences)) && ctx.Err() == nil; index++ {
		chosen := batches.At(index)
		g := model.Grid{Lengths: list.Pick(lengths, chosen), Length: lengths[chosen[len(chosen)-1]]}
		g.IDs = make([]int, len(chosen)*g.Length)
		positions := make([]int, len(g.IDs))
		for i, sentence := range chosen {
			copy(g.IDs[i*g.Length:], sentences[sentence])
		}
		for at := range positions {
			positions[at] = at % g.Length
		}
		t.Worker().Scope(func() { body(chosen, g, positions) })
	}
	return context.Cause(ctx)
}
