package t5

import (
	"math"
	"os"

	"restyle/libtorch"
	"restyle/pkg/nn"
)

var merge = os.Getenv("MERGE") != ""

// weight is one of the base's or, under full fine-tuning, the agent's own copy.
type weight struct {
	name string
	own  *nn.Param
}

func (m *Model) newWeight(name string, shape ...int) weight {
	w := weight{name: m.base.Require(name, shape...)}
	if m.settings.Method == "full" && m.base.Err() == nil {
		w.own = m.params.Root().Add(name, m.base.Read(name))
	}
	return w
}

func (m *Model) value(w weight) Tensor {
	if w.own != nil {
		return w.own.Tensor()
	}
	return m.base.Tensor(w.name)
}

// projection is matrices of one shape that read the same input. Under LoRA each is W + BA·alpha/rank.
type projection struct {
	*Model
	weights []weight
	names   []string
	a, b    []*nn.Param // [rank, in] and [out, rank]
}

func (m *Model) newProjection(path string, in, out int, modules ...string) projection {
	p, w, rank := projection{Model: m}, m.worker(), m.settings.Rank
	for _, module := range modules {
		name := path + "." + module
		p.weights, p.names = append(p.weights, m.newWeight(name+".weight", out, in)), append(p.names, name+".weight")
		if bound := 1 / math.Sqrt(float64(in)); m.settings.Method == "lora" && m.base.Err() == nil {
			p.a = append(p.a, m.params.Root().Add(name+".lora_A.weight", w.Uniform(-bound, bound, rank, in)))
			p.b = append(p.b, m.params.Root().Add(name+".lora_B.weight", w.Zeros(libtorch.Float32, out, rank)))
		}
	}
	return p
}

func (p projection) scaled(b Tensor) Tensor {
	return b.Scale(p.settings.Alpha / float64(p.settings.Rank)).To(p.worker().Mode().Compute)
}

// each maps x [rows, in] to [rows, out], for each matrix.
func (p projection) each(x Tensor) []Tensor {
	outputs := make([]Tensor, len(p.weights))
	if !p.worker().Mode().Grad {
		if outputs[0] = p.joined(x); len(outputs) == 1 {
			return outputs
		}
		return p.worker().Call("chunk", outputs[0], len(outputs), 1)
	}
	for i, w := range p.weights {
		if w.own != nil {
			outputs[i] = x.Linear(w.own.Cast(), Tensor{})
		} else if outputs[i] = p.base.Constant(w.name).Linear(x); p.a != nil {
			outputs[i] = outputs[i].AddLinear(x.Linear(p.a[i].Cast(), Tensor{}), p.scaled(p.b[i].Tensor()))
		}
	}
	return outputs
}

// joined is each's outputs side by side, from one product and with no derivative.
func (p projection) joined(x Tensor) Tensor {
	defer p.params.Freeze()()
	if p.weights[0].own != nil {
		return nn.Keep(p.params, p.names[0], func() libtorch.Constant {
			var own []Tensor
			for _, w := range p.weights {
				own = append(own, w.own.Tensor())
			}
			return libtorch.Cat(0, own...).Constant()
		}).Linear(x)
	}
	if merge && p.a != nil {
		return nn.Keep(p.params, p.names[0], func() libtorch.Constant {
			return p.base.Stacked(p.names...).AddLinear(p.scaled(libtorch.BlockDiagonal(nn.Values(p.b)...)), libtorch.Cat(0, nn.Values(p.a)...).T().Contiguous()).Constant()
		}).Linear(x)
	}
	y := p.base.Constant(p.names...).Linear(x)
	if p.a == nil {
		return y
	}
	adapter := nn.Keep(p.params, p.names[0], func() joinedAdapter {
		a, b := libtorch.Cat(0, nn.Values(p.a)...).To(x.DType()), p.scaled(libtorch.BlockDiagonal(nn.Values(p.b)...))
		return joinedAdapter{a.Persist(), b.Persist()}
	})
	return y.AddLinear(x.Linear(adapter.a, Tensor{}), adapter.b)
}

type joinedAdapter struct{ a, b Tensor }

func (j joinedAdapter) Free() {
	j.a.Free()
	j.b.Free()
}
