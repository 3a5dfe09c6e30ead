package libtorch

import "math"

// RMSNorm divides the last axis by its root mean square, then scales it.
func (t Tensor) RMSNorm(weight Tensor, epsilon float64) Tensor {
	return t.w.call("rms_norm", t, []int{t.Size(-1)}, weight, epsilon)
}

// GELU is x·Φ(x).
func (t Tensor) GELU() Tensor { return t.w.call("gelu", t) }

// TanhGELU is GELU's approximation by tanh, which Transformers calls gelu_new. libtorch's own is ten times as slow
// on a CPU as the exact function, and the two differ by less than bfloat16 or int8 can tell.
func (t Tensor) TanhGELU() Tensor {
	const linear, cubic = -2 * math.Log2E * math.Sqrt2 / math.SqrtPi, 0.044715
	w := t.Worker()
	switch {
	case w.device == CPU && (t.DType() == BFloat16 || w.mode.Int8):
		return t.GELU()
	case w.device != CPU || w.mode.Grad:
		return w.call("gelu", t, "tanh")
	}
	power := w.call("addcmul", t, t.Square(), t, cubic) // x/(1 + e^-2u) is x·(1 + tanh u)/2
	w.call("mul_.Scalar", power, linear).RaiseTwo()
	return t.Div(w.call("add_.Scalar", power, 1.0))
}

// FusesAttention reports whether the fused operator suits a batch. On a CPU it wins only by its fewer calls.
func (w *Worker) FusesAttention(sentences int) bool { return w.device != CPU || sentences <= 2 }

// TimesStore is t [batch, heads, positions, rows] times the first rows of the first matrices of a store, which is as for Block.
// For one position it is a weighted sum of rows, which a CPU's kernel for embeddings does in half the time of MKL's product.
func (t Tensor) TimesStore(store Tensor) Tensor {
	w, matrices, rows, columns := t.w, t.Size(0)*t.Size(1), t.Size(3), store.Size(3)
	if w.device != CPU || t.Size(2) > 1 || t.DType() != Float32 {
		return t.MatMul(store.Block([]int{t.Size(0), t.Size(1), rows, columns}))
	}
	index := w.multiples(store.Size(2), matrices).Unsqueeze(1).Add(w.multiples(1, rows)).Reshape(-1)
	const byFrequency, sum, sparse, closed = false, 0, false, true
	sums := w.call("_embedding_bag_forward_only", store.Reshape(-1, columns), index, w.multiples(rows, matrices+1), byFrequency, sum, sparse, t.Contiguous().Reshape(-1), closed)
	return sums.Reshape(t.Size(0), t.Size(1), 1, columns)
}

// Attend is softmax(t·keysᵀ·scale + bias)·values, for [batch, heads, positions, width].
func (t Tensor) Attend(keys, values, bias Tensor, scale float64) Tensor {
	const dropout, causal = 0.0, false
	if !t.w.FusesAttention(t.Size(0)) {
		return bias.AddScaled(t.MatMul(keys.T()), scale).Softmax().MatMul(values)
	}
	return t.w.call("scaled_dot_product_attention", t, keys, values, bias, dropout, causal, scale)
}

// Heads views some columns of t [batch·positions, columns] as [batch, heads, positions, width], in one operator.
// t must be contiguous, and no view.
func (t Tensor) Heads(batch, heads, width, firstColumn int) Tensor {
	columns, positions := t.Size(1), t.Size(0)/batch
	return t.w.call("as_strided", t, []int{batch, heads, positions, width}, []int{positions * columns, width, columns, 1}, firstColumn)
}

// Block narrows every axis of such a tensor to a shape, from the given starts, or else from zero.
func (t Tensor) Block(shape []int, starts ...int) Tensor {
	strides, stride, offset := make([]int, len(shape)), 1, 0
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if strides[axis] = stride; axis < len(starts) {
			offset += starts[axis] * stride
		}
		stride *= t.Size(axis)
	}
	return t.w.call("as_strided", t, shape, strides, offset)
}

// BlockDiagonal lays matrices along the diagonal of one.
func BlockDiagonal(matrices ...Tensor) Tensor { return matrices[0].w.call("block_diag", matrices) }
