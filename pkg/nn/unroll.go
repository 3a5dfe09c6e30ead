package nn

import "restyle/libtorch"

// Unroll prepares x·weightᵀ for a recurrence that calls it once in each of its steps. weight is [out, in] for
// x [batch, in], or [batch, out, in], one matrix for each sentence, for x [batch, 1, in].
//
// Autograd would form and add up a full-size weight gradient at every step. Here each step only hands its
// upstream gradient to a link, and the link makes the weight's gradient in one product over all steps.
func Unroll(weight Tensor, batch, steps int) func(x Tensor) Tensor {
	w := weight.Worker()
	if !w.Mode().Grad || w.Mode().SecondOrder || !weight.RequiresGrad() {
		return func(x Tensor) Tensor { return TimesTranspose(x, weight) }
	}
	fixed := weight.Detach()
	multiply := func(x Tensor) Tensor { return TimesTranspose(x, fixed) }
	if weight.Rank() == 2 {
		packed := fixed.Pack()
		multiply = func(x Tensor) Tensor { return packed.Linear(x, Tensor{}) }
	}
	inputs := w.Zeros(weight.DType(), batch, steps, weight.Size(-1))
	placeholder := w.Zeros(weight.DType()).Expand(batch, steps, weight.Size(-2))
	links := linkRule.Attach(placeholder, []Tensor{weight}, []Tensor{inputs, fixed}).Unbind(1)
	step := 0
	return func(x Tensor) Tensor {
		var y Tensor
		w.NoGrad(func() {
			inputs.Select(1, step).Assign(x.Reshape(batch, -1))
			y = multiply(x)
		})
		step++
		return stepRule.Attach(y, []Tensor{x, links[step-1]}, []Tensor{fixed})
	}
}

// TimesTranspose is x·weightᵀ, for a weight [out, in] or a batch of them.
func TimesTranspose(x, weight Tensor) Tensor {
	if weight.Rank() == 2 {
		return x.Linear(weight, Tensor{})
	}
	return x.MatMul(weight.T())
}

var stepRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	return []Tensor{TimesTranspose(upstream, saved[0].T()), upstream.Reshape(upstream.Size(0), -1)}
})

var linkRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	inputs, weight := saved[0], saved[1]
	if weight.Rank() == 2 {
		return []Tensor{libtorch.WeightGradient(upstream, inputs)}
	}
	return []Tensor{upstream.T().MatMul(inputs)}
})
