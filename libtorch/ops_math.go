package libtorch

// Add is t + other. Like all elementwise operators, it broadcasts.
func (t Tensor) Add(other Tensor) Tensor { return t.w.call("add.Tensor", t, other) }

// AddScaled is t + scale·other.
func (t Tensor) AddScaled(other Tensor, scale float64) Tensor {
	return t.w.call("add.Tensor", t, other, scale)
}

// Sub is t - other.
func (t Tensor) Sub(other Tensor) Tensor { return t.w.call("sub.Tensor", t, other) }

// Mul is t · other.
func (t Tensor) Mul(other Tensor) Tensor { return t.w.call("mul.Tensor", t, other) }

// Div is t / other.
func (t Tensor) Div(other Tensor) Tensor { return t.w.call("div.Tensor", t, other) }

// AddProduct is t + a·b.
func (t Tensor) AddProduct(a, b Tensor) Tensor { return t.w.call("addcmul", t, a, b) }

// Scale is t · factor.
func (t Tensor) Scale(factor float64) Tensor { return t.w.call("mul.Scalar", t, factor) }

// Shift is t + offset.
func (t Tensor) Shift(offset float64) Tensor { return t.w.call("add.Scalar", t, offset) }

// Neg is -t.
func (t Tensor) Neg() Tensor { return t.w.call("neg", t) }

// Square is t².
func (t Tensor) Square() Tensor { return t.Mul(t) }

// Exp is eᵗ.
func (t Tensor) Exp() Tensor { return t.w.call("exp", t) }

// Log is the natural logarithm.
func (t Tensor) Log() Tensor { return t.w.call("log", t) }

// Tanh is the hyperbolic tangent.
func (t Tensor) Tanh() Tensor { return t.w.call("tanh", t) }

// Sigmoid is 1 / (1 + e⁻ᵗ).
func (t Tensor) Sigmoid() Tensor { return t.w.call("sigmoid", t) }

// Relu is max(t, 0).
func (t Tensor) Relu() Tensor { return t.w.call("relu", t) }

// Softplus is log(1 + eᵗ).
func (t Tensor) Softplus() Tensor { return t.w.call("softplus", t) }

// AtLeast is max(t, floor).
func (t Tensor) AtLeast(floor float64) Tensor { return t.w.call("clamp_min", t, floor) }

// Less is the mask t < other.
func (t Tensor) Less(other Tensor) Tensor { return t.w.call("lt.Tensor", t, other) }

// NotFinite is the mask of infinities and NaNs.
func (t Tensor) NotFinite() Tensor { return t.w.call("logical_not", t.w.call("isfinite", t)) }

// Sum adds all the elements.
func (t Tensor) Sum() Tensor { return t.w.call("sum", t) }

// SumOver adds along an axis, and drops it.
func (t Tensor) SumOver(axis int) Tensor { return t.w.call("sum.dim_IntList", t, []int{axis}) }

// MaxOver takes the largest along an axis, and drops it.
func (t Tensor) MaxOver(axis int) Tensor { return t.w.call("max.dim", t, axis) }

// Mean averages all the elements.
func (t Tensor) Mean() Tensor { return t.w.call("mean", t) }

// CumSum is the running total along an axis.
func (t Tensor) CumSum(axis int) Tensor { return t.w.call("cumsum", t, axis) }

// Norm is the Euclidean length of a vector.
func (t Tensor) Norm() Tensor { return t.w.call("sqrt", t.w.call("dot", t, t)) }

// Softmax normalises the last axis.
func (t Tensor) Softmax() Tensor { return t.w.call("softmax.int", t, -1) }

// LogSoftmax is the logarithm of Softmax.
func (t Tensor) LogSoftmax() Tensor { return t.w.call("log_softmax.int", t, -1) }

// TimesSigmoidSlope is t·y·(1 - y), for a y that Sigmoid gave.
func (t Tensor) TimesSigmoidSlope(y Tensor) Tensor { return t.w.call("sigmoid_backward", t, y) }

// TimesTanhSlope is t·(1 - y²), for a y that Tanh gave.
func (t Tensor) TimesTanhSlope(y Tensor) Tensor { return t.w.call("tanh_backward", t, y) }

// MatMul is the matrix product, batched over leading axes.
func (t Tensor) MatMul(other Tensor) Tensor { return t.w.call("matmul", t, other) }

// LayerNorm standardises the last axis, then scales and shifts it.
func (t Tensor) LayerNorm(weight, bias Tensor) Tensor {
	return t.w.call("layer_norm", t, []int{t.Size(-1)}, weight, bias)
}
