package libtorch

// #cgo noescape rt_free
// #cgo nocallback rt_free
// #include "shim.h"
import "C"

import (
	"slices"
	"unsafe"
)

// slot mirrors one entry of the shim's tensor table, so that asking for a shape needs no cgo call.
type slot struct {
	generation   uint32 // advances at each free, which is how stale tensors are caught
	scope        int
	dtype        DType
	requiresGrad bool
	shape        []int
}

// Scope runs body and frees the tensors that it made, but for those that escaped or persist.
// Only references are dropped, so an autograd graph outlives the scope that built it.
func (w *Worker) Scope(body func()) {
	w.scopes = append(w.scopes, nil)
	defer func() {
		w.Sweep()
		w.scopes = w.scopes[:len(w.scopes)-1]
	}()
	body()
}

// Only is Scope for a body that gives a tensor, which alone outlives it. Layers with large intermediates use it.
func (w *Worker) Only(body func() Tensor) (result Tensor) {
	w.Scope(func() { result = body().Escape() })
	return result
}

// Fits is Scope, and reports whether the device had the memory for body. Unless it may fail, it panics if not.
func (w *Worker) Fits(mayFail bool, body func()) (fitted bool) {
	defer func() {
		if fitted || !mayFail {
			return
		}
		recovered := recover()
		if failure, ok := recovered.(*Error); recovered != nil && (!ok || failure.Kind != OutOfMemory) {
			panic(asError(recovered))
		}
	}()
	w.Scope(body)
	return true
}

// Sweep frees the innermost scope's tensors except keep. Loops that carry state call it once a round.
func (w *Worker) Sweep(keep ...Tensor) {
	depth := len(w.scopes) - 1
	kept, freed := w.scopes[depth][:0], w.words[:0]
	for _, t := range w.scopes[depth] {
		switch {
		case !t.alive() || w.slots[t.slot].scope != depth:
		case slices.Contains(keep, t):
			kept = append(kept, t)
		default:
			freed = append(freed, int64(t.slot))
		}
	}
	w.scopes[depth], w.words = kept, freed
	w.free(freed)
}

// Live counts the tensors that have not been freed.
func (w *Worker) Live() int { return w.live }

// Escape hands a tensor of the innermost scope to the scope around it.
func (t Tensor) Escape() Tensor {
	if t.Defined() && t.info().scope == len(t.w.scopes)-1 {
		t.info().scope--
		t.w.enlist(t)
	}
	return t
}

// Persist keeps the tensor until it is freed or the worker closes.
func (t Tensor) Persist() Tensor {
	if t.Worker().taping() {
		t.w.spoil()
	}
	t.info().scope = 0
	return t
}

// Free drops the tensor now. Freeing an undefined or freed tensor does nothing.
func (t Tensor) Free() {
	if t.alive() {
		if t.w.taping() && !t.w.tape.made(t) {
			t.w.spoil()
		}
		t.w.free([]int64{int64(t.slot)})
	}
}

func (w *Worker) enlist(t Tensor) {
	if depth := w.slots[t.slot].scope; depth > 0 {
		w.scopes[depth] = append(w.scopes[depth], t)
	}
}

func (w *Worker) free(slots []int64) {
	for _, index := range slots {
		w.slots[index].generation++
	}
	if w.live -= len(slots); w.tape == nil || !w.tape.rehearsing {
		C.rt_free(w.context, wordsPointer(slots), C.size_t(len(slots)))
	}
}

// adopt registers the tensors that the shim describes in words. The slice is reused by the next call.
func (w *Worker) adopt(words *C.int64_t, count C.size_t) []Tensor {
	w.made = w.made[:0]
	for rest := unsafe.Slice((*int64)(unsafe.Pointer(words)), count); len(rest) > 0; rest = rest[4+rest[3]:] {
		index := rest[0]
		if index < 0 {
			w.made = append(w.made, Tensor{})
			continue
		}
		for int(index) >= len(w.slots) {
			w.slots = append(w.slots, slot{})
		}
		s := &w.slots[index]
		s.scope, s.dtype, s.requiresGrad, s.shape = len(w.scopes)-1, DType(rest[1]), rest[2] != 0, s.shape[:0]
		for _, size := range rest[4 : 4+rest[3]] {
			s.shape = append(s.shape, int(size))
		}
		t := Tensor{w, int32(index), s.generation}
		w.enlist(t)
		w.live++
		w.made = append(w.made, t)
	}
	return w.made
}

func wordsPointer(words []int64) *C.int64_t {
	return (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(words)))
}
