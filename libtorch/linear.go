package libtorch

import "math/bits"

// libtorch gives float32 matrix products to MKL, which on AMD processors runs at under half the speed of
// oneDNN. Its oneDNN operator has no derivative, so this file supplies one.

// Below this many multiplications, oneDNN's fixed cost of a call outweighs its speed.
const minOneDNNWork = 1 << 20

// A weight is packed for products with about this many rows.
const typicalRows = 64

// Linear is x·weightᵀ + bias, for x [..., in] and weight [out, in]. The bias may be undefined.
// Either factor may be transposed, but one with gaps between its rows can be a hundred times as slow.
func (t Tensor) Linear(weight, bias Tensor) Tensor {
	w := t.Worker()
	if !t.suitsOneDNN() || t.Len()*weight.Size(0) < minOneDNNWork {
		return w.call("linear", t, weight, bias)
	}
	if !w.mode.Grad {
		return t.oneDNNLinear(weight, bias)
	}
	var y Tensor
	w.NoGrad(func() { y = t.oneDNNLinear(weight, bias) })
	inputs := []Tensor{t, weight}
	if bias.Defined() {
		inputs = append(inputs, bias)
	}
	return linearRule.Attach(y, inputs, inputs)
}

var linearRule Rule

func init() {
	linearRule = NewRule(func(upstream Tensor, inputs []Tensor) []Tensor {
		w, x, weight := upstream.w, inputs[0], inputs[1]
		gradients := make([]Tensor, len(inputs))
		upstream = upstream.Contiguous()
		if w.Needs(0) {
			gradients[0] = upstream.Linear(weight.T(), Tensor{})
		}
		if w.Needs(1) {
			gradients[1] = WeightGradient(upstream, x)
		}
		if w.Needs(2) {
			gradients[2] = upstream.Reshape(-1, upstream.Size(-1)).SumOver(0)
		}
		return gradients
	}).Twice()
}

// WeightGradient is upstreamᵀ·x over all leading axes: [..., out] and [..., in] give [out, in].
func WeightGradient(upstream, x Tensor) Tensor {
	upstream, x = upstream.Reshape(-1, upstream.Size(-1)), x.Reshape(-1, x.Size(-1))
	rows, out, in := x.Size(0), upstream.Size(1), x.Size(1)
	if !x.suitsOneDNN() {
		return upstream.T().MatMul(x)
	}
	// oneDNN copies a transposed input but not a transposed weight. Having x as the input saves some of that, but leaves
	// the result to be transposed.
	if rows*(out-in) > out*in {
		return x.T().Linear(upstream.T(), Tensor{}).T()
	}
	return upstream.T().Linear(x.T(), Tensor{})
}

// Packed is a weight [out, in] laid out for many products with no derivative.
type Packed struct{ plain, blocked Tensor }

// Pack prepares the weight.
func (t Tensor) Pack() Packed {
	packed := Packed{plain: t.Detach()}
	if t.suitsBlocking() {
		packed.blocked = t.w.call("mkldnn::_reorder_linear_weight", packed.plain, typicalRows)
	}
	return packed
}

// Linear is Tensor.Linear with the packed weight.
func (p Packed) Linear(x, bias Tensor) Tensor {
	if !p.suits(x) {
		return x.Linear(p.plain, bias)
	}
	// A search's batch shrinks through every size, so its rows are padded to a few.
	shape, flat := x.Shape(), x.Reshape(-1, x.Size(-1))
	shape[len(shape)-1] = p.plain.Size(0)
	rows := flat.Size(0)
	if spare := Bucket(rows) - rows; spare > 0 {
		flat = flat.Extend(0, spare)
	}
	return flat.oneDNNLinear(p.blocked, bias).Narrow(0, 0, rows).Reshape(shape...)
}

// suits holds if oneDNN is worth its call. Up to a few rows, a product takes as long as reading its weight does.
func (p Packed) suits(x Tensor) bool {
	const fewRows = 4
	return p.blocked.Defined() && max(x.Len(), fewRows*x.Size(-1))*p.plain.Size(0) >= minOneDNNWork
}

// AddLinear is addend + Linear, for matrices, in one pass where it can be.
func (p Packed) AddLinear(addend, x, bias Tensor) Tensor {
	if rows := x.Size(0); !p.suits(x) || rows != Bucket(rows) {
		return p.Linear(x, bias).Add(addend)
	}
	return x.w.call("mkldnn::_linear_pointwise.binary", x, addend, p.blocked, bias, "add")
}

// Bucket rounds a size up by at most an eighth, to one of eight sizes for each doubling. oneDNN compiles and
// keeps a kernel for each shape that it meets, and a GPU reuses memory and graphs by shape.
func Bucket(size int) int {
	step := max(1, 1<<bits.Len(uint(size))>>4)
	return (size + step - 1) / step * step
}

// Persist keeps the packed weight until it is freed.
func (p Packed) Persist() Packed {
	if p.plain.Persist(); p.blocked.Defined() {
		p.blocked.Persist()
	}
	return p
}

// Free drops the packed weight.
func (p Packed) Free() {
	p.plain.Free()
	p.blocked.Free()
}

func (t Tensor) suitsOneDNN() bool {
	return t.DType() == Float32 && t.w.device == CPU && Library().OneDNN
}

func (t Tensor) oneDNNLinear(weight, bias Tensor) Tensor {
	return t.w.call("mkldnn::_linear_pointwise", t, weight, bias, "none", nil, "")
}
