package libtorch

import (
	"fmt"
	"slices"
)

// DType is an element type, numbered as libtorch numbers them.
type DType int

// The element types in use.
const (
	Int64    DType = 4
	Float16  DType = 5
	Float32  DType = 6
	Float64  DType = 7
	Bool     DType = 11
	BFloat16 DType = 15
)

// Size is the bytes that one element takes.
func (d DType) Size() int {
	switch d {
	case Int64, Float64:
		return 8
	case Float32:
		return 4
	case BFloat16, Float16:
		return 2
	default:
		return 1
	}
}

// Tensor is a handle to a tensor of one worker. The zero value is undefined, PyTorch's None.
type Tensor struct {
	w          *Worker
	slot       int32
	generation uint32
}

// Defined is false for the zero Tensor.
func (t Tensor) Defined() bool { return t.w != nil }

func (t Tensor) alive() bool {
	return t.w != nil && int(t.slot) < len(t.w.slots) && t.w.slots[t.slot].generation == t.generation
}

func (t Tensor) info() *slot {
	if !t.alive() {
		err := newError("tensor", "it is undefined, or was used after its scope closed")
		err.Kind = UseAfterFree
		panic(err)
	}
	return &t.w.slots[t.slot]
}

// Worker owns the tensor.
func (t Tensor) Worker() *Worker {
	t.info()
	return t.w
}

// Shape is the size of each axis.
func (t Tensor) Shape() []int { return slices.Clone(t.info().shape) }

// Rank is the number of axes.
func (t Tensor) Rank() int { return len(t.info().shape) }

// Size is the length of one axis; negative axes count from the end.
func (t Tensor) Size(axis int) int {
	if axis < 0 {
		axis += t.Rank()
	}
	return t.info().shape[axis]
}

// Len is the number of elements.
func (t Tensor) Len() int { return product(t.info().shape) }

// DType is the element type.
func (t Tensor) DType() DType { return t.info().dtype }

// RequiresGrad reports whether the tensor is part of an autograd graph.
func (t Tensor) RequiresGrad() bool { return t.info().requiresGrad }

func (t Tensor) String() string {
	if !t.alive() {
		return "tensor(none)"
	}
	return fmt.Sprintf("tensor%v", t.info().shape)
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}
