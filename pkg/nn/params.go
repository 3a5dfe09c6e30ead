// Package nn has layers, their parameters, optimizers, and the safetensors format. Parameters have
// PyTorch's names and layouts.
package nn

import (
	"fmt"
	"slices"
	"strings"

	"restyle/libtorch"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Param is one named weight.
type Param struct {
	Name string
	// RowNames, if set, name the rows, so that a model with another vocabulary can inherit them.
	RowNames []string

	params   *Params
	value    Tensor
	unrolled libtorch.Product // while unrolled
}

// Tensor is the parameter's current value, which under With is a fast weight.
func (p *Param) Tensor() Tensor { return p.value }

// Cast is the current value, in the type of the activations.
func (p *Param) Cast() Tensor { return p.value.To(p.params.worker.Mode().Compute) }

// Linear is x·pᵀ + bias, in the fastest way that the state of the parameters allows. The bias may be nil.
func (p *Param) Linear(x Tensor, bias *Param) Tensor { return p.addLinear(Tensor{}, x, bias) }

// addLinear is Linear, added to a matrix if that is defined.
func (p *Param) addLinear(addend, x Tensor, bias *Param) Tensor {
	var b Tensor
	if bias != nil {
		b = bias.Cast()
	}
	switch {
	case p.params.Frozen() && addend.Defined():
		return p.params.Derive(p.Name, p.Cast).AddLinear(addend, x, b)
	case p.params.Frozen():
		return p.params.Derive(p.Name, p.Cast).Linear(x, b)
	case p.params.unrolling:
		if p.unrolled == nil {
			p.unrolled = p.Cast().Reuse()
		}
		return p.unrolled(x, slices.DeleteFunc([]Tensor{b, addend}, func(t Tensor) bool { return !t.Defined() })...)
	case addend.Defined():
		return x.Linear(p.Cast(), b).Add(addend)
	default:
		return x.Linear(p.Cast(), b)
	}
}

// Params holds a model's parameters, in the order in which they were made.
type Params struct {
	worker    *libtorch.Worker
	list      []*Param
	kept      map[keptKey]Freer // not nil while frozen
	unrolling bool
}

// NewParams starts an empty set.
func NewParams(w *libtorch.Worker) *Params { return &Params{worker: w} }

// Worker owns the parameters.
func (ps *Params) Worker() *libtorch.Worker { return ps.worker }

// Path is a place in the tree of parameter names.
type Path struct {
	params *Params
	prefix string
}

// Root is the top of the tree.
func (ps *Params) Root() Path { return Path{params: ps} }

// Sub is a module, or a numbered one, under the path.
func (p Path) Sub(name any) Path { return Path{p.params, fmt.Sprint(p.prefix, name, ".")} }

// Worker owns the path's parameters.
func (p Path) Worker() *libtorch.Worker { return p.params.worker }

// Add makes a parameter that lasts as long as the worker. A name used twice is a mistake in the model.
func (p Path) Add(name string, initial Tensor) *Param {
	param := &Param{Name: p.prefix + name, params: p.params, value: initial.Leaf().Persist()}
	if p.params.Find(param.Name) != nil {
		panic("nn: two parameters are named " + param.Name)
	}
	p.params.list = append(p.params.list, param)
	return param
}

// All lists the parameters.
func (ps *Params) All() []*Param { return ps.list }

// Find returns the parameter of that name, or nil.
func (ps *Params) Find(name string) *Param {
	if i := slices.IndexFunc(ps.list, func(p *Param) bool { return p.Name == name }); i >= 0 {
		return ps.list[i]
	}
	return nil
}

// Under lists the parameters of the named top-level modules.
func (ps *Params) Under(modules ...string) []*Param {
	return slices.DeleteFunc(slices.Clone(ps.list), func(p *Param) bool {
		module, _, _ := strings.Cut(p.Name, ".")
		return !slices.Contains(modules, module)
	})
}

// Count is the number of weights.
func Count(params []*Param) (count int) {
	for _, p := range params {
		count += p.value.Len()
	}
	return count
}

// Values lists the parameters' current tensors.
func Values(params []*Param) []Tensor {
	values := make([]Tensor, len(params))
	for i, p := range params {
		values[i] = p.value
	}
	return values
}

// With runs body with other tensors in the parameters' place: fast weights, or an average.
func With(params []*Param, values []Tensor, body func()) {
	assign := func(values []Tensor) {
		for i, p := range params {
			p.value = values[i]
		}
	}
	defer assign(Values(params))
	assign(values)
	body()
}

// Freeze promises that the values will neither change nor be differentiated until thaw is called, so that
// layers may keep them packed. Freezing frozen parameters changes nothing.
func (ps *Params) Freeze() (thaw func()) {
	if ps.kept != nil {
		return func() {}
	}
	ps.kept = map[keptKey]Freer{}
	return func() {
		for _, kept := range ps.kept {
			kept.Free()
		}
		ps.kept = nil
	}
}

// Freer holds tensors that outlast their scope.
type Freer interface{ Free() }

type keptKey struct {
	name string
	mode libtorch.Mode
}

// Keep gives something that is computed from frozen parameters, only once for each mode.
func Keep[T Freer](ps *Params, name string, compute func() T) T {
	key := keptKey{name, ps.worker.Mode()}
	kept, known := ps.kept[key]
	if !known {
		ps.worker.Scope(func() { kept = compute() })
		ps.kept[key] = kept
	}
	return kept.(T)
}

// Frozen reports whether Freeze's promise holds.
func (ps *Params) Frozen() bool { return ps.kept != nil }

// Derive packs a weight that is computed from the parameters. While they are frozen it does so only once.
func (ps *Params) Derive(name string, weight func() Tensor) libtorch.Packed {
	if !ps.Frozen() {
		return weight().Pack()
	}
	return Keep(ps, name, func() libtorch.Packed { return weight().Pack().Persist() })
}

// Unrolled calls step for each time step. Every weight that step multiplies by gets its gradient as one
// product: see Tensor.Reuse.
func (ps *Params) Unrolled(steps int, step func(t int)) {
	ps.unrolling = true
	defer func() {
		ps.unrolling = false
		for _, p := range ps.list {
			p.unrolled = nil
		}
	}()
	for t := range steps {
		step(t)
	}
}
