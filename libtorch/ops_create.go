package libtorch

import "math"

// Full makes a tensor of one value.
func (w *Worker) Full(value float64, dtype DType, shape ...int) Tensor {
	return w.call("full", shape, value, dtype, nil, onDevice{})
}

// Zeros makes a tensor of zeros.
func (w *Worker) Zeros(dtype DType, shape ...int) Tensor { return w.Full(0, dtype, shape...) }

// Empty makes a tensor whose values are unset.
func (w *Worker) Empty(dtype DType, shape ...int) Tensor {
	return w.call("empty.memory_format", shape, dtype, nil, onDevice{})
}

// Uniform draws float32 values from [low, high) with the worker's generator.
func (w *Worker) Uniform(low, high float64, shape ...int) Tensor {
	return w.call("uniform_", w.Empty(Float32, shape...), low, high, withGenerator{})
}

// Normal draws float32 values of mean zero with the worker's generator.
func (w *Worker) Normal(deviation float64, shape ...int) Tensor {
	return w.call("normal_", w.Empty(Float32, shape...), 0.0, deviation, withGenerator{})
}

// Bernoulli draws a mask that is true with the given probability, to within 2⁻¹⁶, with the worker's generator.
// It cuts four elements from each draw, because libtorch's bernoulli_ makes one for each, on one thread.
func (w *Worker) Bernoulli(probability float64, shape ...int) Tensor {
	const perDraw, int16Type = 4, DType(2)
	count := product(shape)
	draws := w.call("random_.from", w.Empty(Int64, (count+perDraw-1)/perDraw), math.MinInt64, nil, withGenerator{})
	elements := w.call("view.dtype", draws, int16Type).Narrow(0, 0, count).Reshape(shape...)
	return w.call("le.Scalar", elements, math.MinInt16+int(probability*math.MaxUint16))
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
