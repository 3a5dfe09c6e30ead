package libtorch

// Reshape gives the same elements another shape; one size may be -1.
func (t Tensor) Reshape(shape ...int) Tensor { return t.w.call("reshape", t, shape) }

// Unsqueeze inserts an axis of size one.
func (t Tensor) Unsqueeze(axis int) Tensor { return t.w.call("unsqueeze", t, axis) }

// Squeeze removes an axis of size one.
func (t Tensor) Squeeze(axis int) Tensor { return t.w.call("squeeze.dim", t, axis) }

// Transpose swaps two axes.
func (t Tensor) Transpose(a, b int) Tensor { return t.w.call("transpose.int", t, a, b) }

// T swaps the last two axes.
func (t Tensor) T() Tensor { return t.Transpose(-2, -1) }

// Expand repeats axes of size one without copying; -1 keeps a size.
func (t Tensor) Expand(shape ...int) Tensor { return t.w.call("expand", t, shape) }

// Contiguous lays the elements out in row-major order, copying only if they are not.
func (t Tensor) Contiguous() Tensor { return t.w.call("contiguous", t) }

// Narrow views length positions of an axis, from start.
func (t Tensor) Narrow(axis, start, length int) Tensor {
	return t.w.call("narrow", t, axis, start, length)
}

// Extend appends zeros to an axis.
func (t Tensor) Extend(axis, zeros int) Tensor {
	padding := make([]int, 2*(t.Rank()-axis)) // before and after each axis, from the last
	padding[len(padding)-1] = zeros
	return t.w.call("constant_pad_nd", t, padding)
}

// Select views one position of an axis, and drops the axis.
func (t Tensor) Select(axis, index int) Tensor { return t.w.call("select.int", t, axis, index) }

// Split views consecutive parts of an axis. Its derivative is one concatenation, unlike that of many Narrows.
func (t Tensor) Split(axis int, sizes ...int) []Tensor {
	return t.w.Call("split_with_sizes", t, sizes, axis)
}

// Unbind views every position of an axis.
func (t Tensor) Unbind(axis int) []Tensor { return t.w.Call("unbind.int", t, axis) }

// Cat joins tensors along an axis.
func Cat(axis int, tensors ...Tensor) Tensor { return tensors[0].w.call("cat", tensors, axis) }

// Stack joins tensors along a new axis.
func Stack(axis int, tensors ...Tensor) (stacked Tensor) {
	w := tensors[0].Worker()
	if !w.mode.SecondOrder || !w.mode.Grad {
		return w.call("stack", tensors, axis)
	}
	// Autograd's second derivative would make a tensor of the whole's size for each part.
	w.NoGrad(func() { stacked = w.call("stack", tensors, axis) })
	return stackRule.attach((axis+stacked.Rank())%stacked.Rank(), stacked, tensors, nil)
}

var stackRule Rule

func init() {
	stackRule = newNotedRule(func(axis int, upstream Tensor, _ []Tensor) []Tensor { return upstream.Unbind(axis) }).Twice()
}

// IndexSelect picks the positions of an axis that a vector lists.
func (t Tensor) IndexSelect(axis int, index Tensor) Tensor {
	return t.w.call("index_select", t, axis, index)
}

// IndexCopy returns t with the listed positions of an axis replaced by source's.
func (t Tensor) IndexCopy(axis int, index, source Tensor) Tensor {
	return t.w.call("index_copy", t, axis, index, source)
}

// Rows looks up the rows of a matrix: index [...] gives [..., columns].
func (t Tensor) Rows(index Tensor) Tensor {
	return t.IndexSelect(0, index.Reshape(-1)).Reshape(append(index.Shape(), t.Size(1))...)
}

// Gather reads along an axis; the result has index's shape.
func (t Tensor) Gather(axis int, index Tensor) Tensor { return t.w.call("gather", t, axis, index) }

// ScatterAdd returns t with source added at index, along an axis.
func (t Tensor) ScatterAdd(axis int, index, source Tensor) Tensor {
	return t.w.call("scatter_add", t, axis, index, source)
}

// MaskedFill returns t with value wherever mask is true.
func (t Tensor) MaskedFill(mask Tensor, value float64) Tensor {
	return t.w.call("masked_fill.Scalar", t, mask, value)
}
