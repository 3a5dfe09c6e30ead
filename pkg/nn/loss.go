package nn

import "restyle/libtorch"

// LogProbability is log softmax(logits [rows, classes]) at each row's class [rows].
func LogProbability(logits, classes Tensor) Tensor {
	w, index := logits.Worker(), classes.Unsqueeze(1)
	if !w.Mode().Grad || w.Mode().SecondOrder {
		return logits.Precise().LogSoftmax().Gather(1, index).Squeeze(1)
	}
	var picked, residual Tensor
	w.NoGrad(func() {
		residual = logits.Softmax()
		picked = pick(residual, index)
	})
	return logProbabilityRule.Attach(picked, []Tensor{logits}, []Tensor{residual})
}

// LinearLogProbability is LogProbability of the logits x·weightᵀ + bias. It makes one tensor of their size where
// that would make three, and scales the derivative on its narrow side. The bias may be undefined.
func LinearLogProbability(x, weight, bias, classes Tensor) Tensor {
	w := x.Worker()
	if !w.Mode().Grad || w.Mode().SecondOrder {
		return LogProbability(x.Linear(weight, bias), classes)
	}
	var picked, residual Tensor
	w.NoGrad(func() {
		residual = x.Linear(weight, bias)
		residual.Normalise()
		picked = pick(residual, classes.Unsqueeze(1))
	})
	inputs := []Tensor{x, weight}
	if bias.Defined() {
		inputs = append(inputs, bias)
	}
	return linearLogProbabilityRule.Attach(picked, inputs, append([]Tensor{residual}, inputs...))
}

// pick takes the logarithm at index, and turns the probabilities into softmax - onehot, which is minus the derivative.
// Autograd would take five passes over them to find that.
func pick(probabilities, index Tensor) Tensor {
	probability := probabilities.Gather(1, index)
	probabilities.PutInRows(index, probability.Shift(-1))
	return probability.Precise().AtLeast(Tiny).Log().Squeeze(1)
}

// Tiny is the least probability whose logarithm is taken.
const Tiny = 1e-30

var logProbabilityRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	residual := saved[0]
	return []Tensor{residual.Mul(upstream.Neg().Unsqueeze(1).To(residual.DType()))}
})

var linearLogProbabilityRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	w, residual, x, weight := upstream.Worker(), saved[0], saved[1], saved[2]
	scale, gradients := upstream.Neg().Unsqueeze(1).To(residual.DType()), make([]Tensor, len(saved)-1)
	if w.Needs(0) {
		gradients[0] = residual.Linear(weight.T(), Tensor{}).Mul(scale)
	}
	if w.Needs(1) {
		gradients[1] = libtorch.WeightGradient(residual, x.Mul(scale))
	}
	if w.Needs(2) {
		gradients[2] = libtorch.WeightGradient(residual, scale).Squeeze(1)
	}
	return gradients
})
