package libtorch

// #cgo noescape rt_call
// #cgo nocallback rt_call
// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Arguments that stand for the worker's device, the CPU, and the worker's random generator.
type (
	onDevice      struct{}
	onHost        struct{}
	withGenerator struct{}
)

var operators sync.Map // name → *c10::OperatorHandle

// Call runs any operator that returns tensors, by the name in its schema: "add.Tensor" for aten's, or
// "namespace::name.overload". Arguments are positional; nil, or leaving one out, takes the schema's default.
func (w *Worker) Call(operator string, args ...any) []Tensor {
	return slices.Clone(w.invoke(operator, args))
}

// call runs an operator and returns its first result.
func (w *Worker) call(operator string, args ...any) Tensor { return w.invoke(operator, args)[0] }

func (w *Worker) invoke(operator string, args []any) []Tensor {
	if w == nil {
		panic(newError(operator, "the tensor is undefined"))
	}
	if w.taping() {
		return w.taped(operator, args, func() []Tensor { return w.invoke(operator, args) })
	}
	if w.trace != nil {
		w.trace(operator)
	}
	w.words = w.words[:0]
	for _, arg := range args {
		w.encode(operator, arg)
	}
	result := C.rt_call(w.context, findOperator(operator), wordsPointer(w.words), C.size_t(len(w.words)))
	if result.error != nil {
		panic(newError(operator, takeString(result.error), shapesOf(args)...))
	}
	return w.adopt(result.words, result.count)
}

func (w *Worker) encode(operator string, arg any) {
	switch v := arg.(type) {
	case nil:
		w.put(C.RT_DEFAULT)
	case Tensor:
		if v.Defined() {
			w.put(C.RT_TENSOR, w.slotOf(v))
		} else {
			w.put(C.RT_DEFAULT)
		}
	case []Tensor:
		w.putTensors(v)
	case int:
		w.put(C.RT_INT, int64(v))
	case DType:
		w.put(C.RT_INT, int64(v))
	case float64:
		w.put(C.RT_FLOAT, int64(math.Float64bits(v)))
	case bool:
		w.put(C.RT_BOOL, boolWord(v))
	case []int:
		w.put(C.RT_INTS, int64(len(v)))
		for _, n := range v {
			w.put(int64(n))
		}
	case string:
		w.put(C.RT_STRING, int64(len(v)))
		for i := range len(v) {
			w.put(int64(v[i]))
		}
	case onDevice:
		w.put(C.RT_DEVICE)
	case onHost:
		w.put(C.RT_HOST)
	case withGenerator:
		w.put(C.RT_GENERATOR)
	default:
		panic(newError(operator, "an argument has a type that operators do not take"))
	}
}

func (w *Worker) put(words ...int64) { w.words = append(w.words, words...) }

func (w *Worker) putTensors(tensors []Tensor) {
	w.put(C.RT_TENSORS, int64(len(tensors)))
	for _, t := range tensors {
		w.put(w.slotOf(t))
	}
}

func (w *Worker) slotOf(t Tensor) int64 {
	if t.Worker() != w {
		panic(newError("tensor", "it belongs to another worker"))
	}
	return int64(t.slot)
}

// results adopts what a shim function made, or panics with its exception.
func (w *Worker) results(operator string, result C.rt_result) []Tensor {
	check(operator, result.error)
	return w.adopt(result.words, result.count)
}

func findOperator(operator string) unsafe.Pointer {
	if handle, ok := operators.Load(operator); ok {
		return handle.(unsafe.Pointer)
	}
	name, overload, _ := strings.Cut(operator, ".")
	if !strings.Contains(name, "::") {
		name = "aten::" + name
	}
	cName, cOverload := C.CString(name), C.CString(overload)
	defer C.free(unsafe.Pointer(cName))
	defer C.free(unsafe.Pointer(cOverload))
	var handle unsafe.Pointer
	check(operator, C.rt_find_operator(cName, cOverload, &handle))
	operators.Store(operator, handle)
	return handle
}

func shapesOf(args []any) (shapes [][]int) {
	for _, arg := range args {
		if t, ok := arg.(Tensor); ok && t.Defined() {
			shapes = append(shapes, t.Shape())
		}
	}
	return shapes
}

func boolWord(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
