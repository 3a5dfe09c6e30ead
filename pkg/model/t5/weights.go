package t5

import (
	"math"

	"restyle/libtorch"
	"restyle/pkg/nn"
)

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
	if p.weights[0].own == nil && p.a == nil {
		return p.base.Constant(p.names...).Linear(x)
	}
	merges := p.a == nil || p.params.Frozen() && p.merges()
	defer p.params.Freeze()()
	if merges {
		return nn.Keep(p.params, p.names[0], func() libtorch.Constant { return p.merged().Constant() }).Linear(x)
	}
	adapter := nn.Keep(p.params, p.names[0], func() joinedAdapter {
		a, b := libtorch.Cat(0, nn.Values(p.a)...).To(x.DType()), p.scaled(libtorch.BlockDiagonal(nn.Values(p.b)...))
		return joinedAdapter{a.Persist(), b.Persist()}
	})
	return p.base.Constant(p.names...).Linear(x).AddLinear(x.Linear(adapter.a, Tensor{}), adapter.b)
}

func (p projection) merged() Tensor {
	matrices := make([]Tensor, len(p.weights))
	for i, w := range p.weights {
		if w.own != nil {
			matrices[i] = w.own.Tensor()
		} else {
			matrices[i] = p.base.Read(w.name).AddLinear(p.scaled(p.b[i].Tensor()).Precise(), p.a[i].Tensor().T().Contiguous())
		}
	}
	return libtorch.Cat(0, matrices...)
}

type joinedAdapter struct{ a, b Tensor }

func (j joinedAdapter) Free() {
	j.a.Free()
	j.b.Free()
}

// merges reports whether the frozen adapter is merged into a copy of the base's matrices, which saves a fifth of the
// time. So that memory does not grow with the styles, only a base's first adapter to ask has one, until it thaws. In int8
// all do: a copy is small, and rounding makes the two ways differ.
func (m *Model) merges() bool {
	w := m.worker()
	return w.Mode().Int8 || nn.Keep(m.params, "claim", func() claim {
		taken := libtorch.Shared(w, m.base, func() *bool { return new(false) })
		if *taken {
			return claim{}
		}
		*taken = true
		return claim{taken}
	}).taken != nil
}

type claim struct{ taken *bool }

func (c claim) Free() {
	if c.taken != nil {
		*c.taken = false
	}
}
