package nn

import "restyle/libtorch"

// LogProbability is log softmax(logits [rows, classes]) at each row's class [rows].
func LogProbability(logits, classes Tensor) Tensor {
	w, index := logits.Worker(), classes.Unsqueeze(1)
	if !w.Mode().Grad || w.Mode().SecondOrder {
		return logits.Precise().LogSoftmax().Gather(1, index).Squeeze(1)
	}
	// The derivative is onehot - softmax. Autograd would take five passes over the logits to find that.
	var picked, residual Tensor
	w.NoGrad(func() {
		residual = logits.Softmax()
		probability := residual.Gather(1, index)
		residual.Put(1, index, probability.Shift(-1))
		picked = probability.Precise().AtLeast(Tiny).Log().Squeeze(1)
	})
	return logProbabilityRule.Attach(picked, []Tensor{logits}, []Tensor{residual})
}

// Tiny is the least probability whose logarithm is taken.
const Tiny = 1e-30

var logProbabilityRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	residual := saved[0]
	return []Tensor{residual.Mul(upstream.Neg().Unsqueeze(1).To(residual.DType()))}
})
