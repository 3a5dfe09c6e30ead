package libtorch

// Full makes a tensor of one value.
func (w *Worker) Full(value float64, dtype DType, shape ...int) Tensor {
	return w.call("full", shape, value, dtype, nil, onDevice{})
}

// Zeros makes a tensor of zeros.
func (w *Worker) Zeros(dtype DType, shape ...int) Tensor { return w.Full(0, dtype, shape...) }

// Identity makes the unit matrix.
func (w *Worker) Identity(dtype DType, size int) Tensor {
	return w.call("eye", size, dtype, nil, onDevice{})
}

// Empty makes a tensor whose values are unset.
func (w *Worker) Empty(dtype DType, shape ...int) Tensor {
	return w.call("empty.memory_format", shape, dtype, nil, onDevice{})
}

// multiples is the first count multiples of step, from zero.
func (w *Worker) multiples(step, count int) Tensor {
	return w.call("arange.start_step", 0, step*count, step, Int64, nil, onDevice{})
}

// Uniform draws float32 values from [low, high) with the worker's generator.
func (w *Worker) Uniform(low, high float64, shape ...int) Tensor {
	return w.draw("uniform_", low, high, shape)
}

// Normal draws float32 values of mean zero with the worker's generator.
func (w *Worker) Normal(deviation float64, shape ...int) Tensor {
	return w.draw("normal_", 0, deviation, shape)
}

func (w *Worker) draw(operator string, a, b float64, shape []int) Tensor {
	if w.mode.Blank {
		return w.Empty(Float32, shape...)
	}
	return w.call(operator, w.Empty(Float32, shape...), a, b, withGenerator{})
}

// To converts the element type. It returns the tensor itself when there is nothing to do.
func (t Tensor) To(dtype DType) Tensor {
	if t.DType() == dtype {
		return t
	}
	return t.w.call("_to_copy", t, dtype)
}

// Precise widens bfloat16 to float32, and leaves wider types as they are.
func (t Tensor) Precise() Tensor {
	if t.DType() == BFloat16 {
		return t.To(Float32)
	}
	return t
}

// Clone copies the tensor.
func (t Tensor) Clone() Tensor { return t.w.call("clone", t) }
