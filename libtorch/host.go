package libtorch

// #include "shim.h"
import "C"

import (
	"fmt"
	"io"
	"slices"
	"unsafe"
)

// Floats copies values to the device as float32. With no shape the result is a vector.
func (w *Worker) Floats(values []float32, shape ...int) Tensor {
	return upload(w, values, Float32, shape)
}

// Doubles copies values to the device as float64.
func (w *Worker) Doubles(values []float64, shape ...int) Tensor {
	return upload(w, values, Float64, shape)
}

// Ints copies values to the device as int64.
func (w *Worker) Ints(values []int, shape ...int) Tensor { return upload(w, values, Int64, shape) }

// FromBytes copies little-endian elements to the device. With no shape the result is a scalar.
func (w *Worker) FromBytes(data []byte, dtype DType, shape ...int) Tensor {
	if len(data) != product(shape)*dtype.Size() {
		panic(newError("upload", fmt.Sprintf("%d bytes do not fill the shape %v", len(data), shape)))
	}
	if w.taping() {
		return w.tapedUpload(data, dtype, shape)
	}
	w.spoil() // if this is in a backward rule, which no rehearsal runs
	return w.copyIn(data, dtype, shape)[0]
}

func (w *Worker) copyIn(data []byte, dtype DType, shape []int) []Tensor {
	sizes := (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(shape)))
	return w.results("upload", C.rt_from_host(w.context, unsafe.Pointer(unsafe.SliceData(data)), C.int(dtype), sizes, C.size_t(len(shape))))
}

// Scalar copies a number to the device. Unlike an operator's argument, it may differ between the replays of a step.
func (w *Worker) Scalar(value float64, dtype DType) Tensor {
	return w.Doubles([]float64{value}).Reshape().To(dtype)
}

// Read is FromBytes for elements that are read straight into the tensor's memory.
func (w *Worker) Read(r io.Reader, dtype DType, shape ...int) (Tensor, error) {
	w.spoil()
	host := w.call("empty.memory_format", shape, dtype, nil, onHost{})
	_, err := io.ReadFull(r, unsafe.Slice((*byte)(C.rt_host_data(w.context, C.int64_t(host.slot))), host.Len()*dtype.Size()))
	if w.device.IsCUDA() {
		defer host.Free()
		return w.call("_to_copy", host, nil, nil, onDevice{}), err
	}
	return host, err
}

func upload[T any](w *Worker, values []T, dtype DType, shape []int) Tensor {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*dtype.Size())
	return w.FromBytes(data, dtype, shape...)
}

// Floats copies the elements to the host, in row-major order. Like every read, it waits for the device.
func (t Tensor) Floats() []float32 { return download[float32](t, Float32, t.Len()) }

// Doubles copies the elements to the host as float64.
func (t Tensor) Doubles() []float64 { return download[float64](t, Float64, t.Len()) }

// Ints copies the elements to the host as int.
func (t Tensor) Ints() []int { return download[int](t, Int64, t.Len()) }

// Bytes copies the elements to the host as they are stored.
func (t Tensor) Bytes() []byte { return download[byte](t, t.DType(), t.Len()*t.DType().Size()) }

// ReadTogether is Floats and Ints of two tensors of one shape, for which it waits only once.
func ReadTogether(floats, ints Tensor) (values []float32, indices []int) {
	both := Cat(0, floats.To(Float64), ints.To(Float64)).Doubles()
	for i, value := range both[:len(both)/2] {
		values, indices = append(values, float32(value)), append(indices, int(both[len(both)/2+i]))
	}
	return values, indices
}

// Item reads a tensor of one element.
func (t Tensor) Item() float64 { return t.Reshape().Doubles()[0] }

func download[T any](t Tensor, dtype DType, count int) (values []T) {
	view(t, dtype, count, func(shared []T) { values = slices.Clone(shared) })
	return values
}

// view shows read the tensor's elements in host memory, which on a CPU is the tensor's own.
func view[T any](t Tensor, dtype DType, count int, read func([]T)) {
	w := t.Worker()
	w.spoil()
	w.Scope(func() {
		host := t.To(dtype)
		if w.device.IsCUDA() {
			host = w.call("_to_copy", host, nil, nil, onHost{})
		}
		host = host.Contiguous()
		if w.trace != nil {
			w.trace("read")
		}
		read(unsafe.Slice((*T)(C.rt_host_data(w.context, C.int64_t(host.slot))), count))
	})
}
