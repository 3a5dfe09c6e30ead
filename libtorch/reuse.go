package libtorch

import "slices"

// TimesTranspose is x·weightᵀ, for a weight [out, in] or a batch of them.
func TimesTranspose(x, weight Tensor) Tensor {
	if weight.Rank() == 2 {
		return x.Linear(weight, Tensor{})
	}
	return x.MatMul(weight.T())
}

// Product is x·weightᵀ, plus any addends: a bias, another of the product's shape, or both in that order.
type Product func(x Tensor, addends ...Tensor) Tensor

func addUp(y Tensor, addends []Tensor) Tensor {
	for _, addend := range addends {
		y = y.Add(addend)
	}
	return y
}

// Reuse prepares x·tᵀ for a recurrence that needs it at every step. t is [out, in] for x [batch, in], or
// [batch, out, in], one matrix for each sentence, for x [batch, rows, in].
//
// Autograd would form and add up a full-size gradient of t at every step. Here each step only sets its two factors
// aside, and a hub between t and the steps, which autograd reaches after them all, makes one product of them. A
// step's derivative is another such step, so second derivatives gain in the same way.
func (t Tensor) Reuse() Product { return t.reuse(0) }

// ReuseTransposed is t.T().Reuse(), whose gradient would be slow to add to t's others.
func (t Tensor) ReuseTransposed() Product { return t.reuse(1) }

func (t Tensor) reuse(transposed int) Product {
	w := t.Worker()
	if !w.mode.Grad || !t.RequiresGrad() {
		if transposed == 1 {
			t = t.T()
		}
		return func(x Tensor, addends ...Tensor) Tensor { return addUp(TimesTranspose(x, t), addends) }
	}
	w.hubs++
	r := reused{number: w.hubs, transposed: transposed}
	r.weights = []Tensor{hubRule.attach(r.note(), t.Detach(), []Tensor{t}, nil)}
	if t.Rank() == 2 && t.suitsBlocking() {
		r.weights = append(r.weights, t.Pack().blocked, t.Detach().T().Contiguous().Pack().blocked)
	}
	return r.times
}

// reused is a weight, or its transpose.
type reused struct {
	number     int
	transposed int      // 0 or 1
	weights    []Tensor // the hub and, where that helps, it and its transpose as packed
}

func (r reused) note() int { return 2*r.number + r.transposed }

func (r reused) times(x Tensor, addends ...Tensor) (y Tensor) {
	w, weight := x.Worker(), r.weights[0]
	w.NoGrad(func() {
		if r.transposed == 1 {
			weight = weight.T()
		}
		if len(r.weights) == 1 {
			y = addUp(TimesTranspose(x, weight), addends)
			return
		}
		packed, bias, rest := Packed{weight, r.weights[1+r.transposed]}, Tensor{}, addends
		if len(rest) > 0 && rest[0].Rank() == 1 {
			bias, rest = rest[0], rest[1:]
		}
		if len(rest) > 0 {
			y = packed.AddLinear(rest[0], x, bias)
		} else {
			y = packed.Linear(x, bias)
		}
	})
	if !w.mode.Grad {
		return y
	}
	return stepRule.attach(r.note()*addendCounts+len(addends), y, append([]Tensor{x, r.weights[0]}, addends...), append([]Tensor{x}, r.weights...))
}

const addendCounts = 3 // from none to two

var stepRule, hubRule Rule

func init() {
	stepRule = newNotedRule(func(note int, upstream Tensor, saved []Tensor) []Tensor {
		w, x, r := upstream.w, saved[0], reused{note / addendCounts / 2, note / addendCounts % 2, saved[1:]}
		gradients := append(make([]Tensor, 2), slices.Repeat([]Tensor{upstream}, note%addendCounts)...) // autograd sums a bias's
		if w.Needs(1) {
			factors := w.factors[r.number]
			factors[r.transposed] = append(factors[r.transposed], upstream.Persist())
			factors[1-r.transposed] = append(factors[1-r.transposed], x.Persist())
			w.factors[r.number] = factors
		}
		if r.transposed = 1 - r.transposed; w.Needs(0) {
			gradients[0] = r.times(upstream)
		}
		return gradients
	}).Twice()
	hubRule = newNotedRule(func(note int, zeros Tensor, _ []Tensor) []Tensor {
		w := zeros.w
		defer w.dropFactors(note / 2)
		factors := w.factors[note/2]
		if factors[0] == nil {
			return []Tensor{{}}
		}
		outputs, inputs := Cat(-2, factors[0]...), Cat(-2, factors[1]...)
		if zeros.Rank() == 2 {
			return []Tensor{WeightGradient(outputs, inputs)}
		}
		return []Tensor{outputs.T().MatMul(inputs)}
	}).Twice()
}

func (w *Worker) dropFactors(hub int) {
	for _, side := range w.factors[hub] {
		for _, t := range side {
			t.Free()
		}
	}
	delete(w.factors, hub)
}
