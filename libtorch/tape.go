package libtorch

import (
	"hash/maphash"
	"slices"
)

// tape follows a step's calls, to tell whether it is one that has been seen. Two steps have the same signature if they
// differ in nothing but the values that they upload.
type tape struct {
	signature maphash.Hash
	ordinals  map[Tensor]int    // of the tensors that the step has made
	known     map[uint64][]slot // what a call gave, by the signature up to it
	inside    bool              // a call, and so perhaps a backward rule
	spoilt    bool              // the step has done what no replay would

	// A rehearsal calls nothing: its tensors are shapes alone, taken from known.
	rehearsing bool
	uploads    []byte
	// A capture reads its uploads from inputs.
	inputs Tensor
	offset int // of the next upload, in either
}

const (
	mostKnownCalls  = 1 << 19
	uploadAlignment = 256 // as the allocator's, so that a replay picks the same kernels
)

// unrehearsed ends the rehearsal of a step that is new.
type unrehearsed struct{}

func (w *Worker) taping() bool { return w.tape != nil && !w.tape.inside }

// taped makes a call to the shim, in the way that any tape asks.
func (w *Worker) taped(name string, args []any, call func() []Tensor) []Tensor {
	if !w.taping() {
		return call()
	}
	t := w.tape
	t.signature.WriteString(name)
	maphash.WriteComparable(&t.signature, w.mode)
	for _, arg := range args {
		t.sign(arg)
	}
	signature, results := t.signature.Sum64(), []Tensor(nil)
	if t.rehearsing {
		results = w.imagine(t.known[signature])
	} else {
		t.inside = true
		if results = call(); !t.spoilt && t.known[signature] == nil && len(t.known) < mostKnownCalls {
			t.known[signature] = describe(results)
		}
		t.inside = false
	}
	for _, result := range results {
		if result.Defined() {
			t.ordinals[result] = len(t.ordinals)
		}
	}
	return results
}

func (t *tape) made(tensor Tensor) bool {
	_, own := t.ordinals[tensor]
	return own
}

func (t *tape) sign(arg any) {
	switch v := arg.(type) {
	case Tensor:
		if ordinal, own := t.ordinals[v]; own {
			maphash.WriteComparable(&t.signature, ordinal)
		} else {
			maphash.WriteComparable(&t.signature, v)
		}
	case []Tensor:
		t.sign(len(v))
		for _, tensor := range v {
			t.sign(tensor)
		}
	case []int:
		t.sign(len(v))
		for _, n := range v {
			maphash.WriteComparable(&t.signature, n)
		}
	default:
		maphash.WriteComparable(&t.signature, v)
	}
}

// describe gives an undefined tensor the scope -1.
func describe(tensors []Tensor) []slot {
	slots := make([]slot, len(tensors))
	for i, t := range tensors {
		if slots[i].scope = -1; t.Defined() {
			slots[i] = slot{dtype: t.DType(), requiresGrad: t.RequiresGrad(), shape: t.Shape()}
		}
	}
	return slots
}

// imagine makes tensors past the end of the shim's table.
func (w *Worker) imagine(described []slot) []Tensor {
	if described == nil {
		panic(unrehearsed{})
	}
	w.made = w.made[:0]
	for _, s := range described {
		var t Tensor
		if s.scope >= 0 {
			s.scope, t = len(w.scopes)-1, Tensor{w: w, slot: int32(len(w.slots))}
			w.slots, w.live = append(w.slots, s), w.live+1
			w.enlist(t)
		}
		w.made = append(w.made, t)
	}
	return w.made
}

// spoil notes a read, or a change to what outlives the step.
func (w *Worker) spoil() {
	if w.tape != nil {
		if w.tape.spoilt = true; w.tape.rehearsing {
			panic(unrehearsed{})
		}
	}
}

// tapedUpload is FromBytes, whose values are no part of the signature.
func (w *Worker) tapedUpload(data []byte, dtype DType, shape []int) Tensor {
	t, start := w.tape, w.tape.offset
	if t.offset += (len(data) + uploadAlignment - 1) / uploadAlignment * uploadAlignment; t.rehearsing {
		t.uploads = slices.Grow(append(t.uploads, data...), uploadAlignment)[:t.offset]
	}
	return w.taped("upload", []any{dtype, shape}, func() []Tensor {
		if !t.inputs.Defined() {
			return w.copyIn(data, dtype, shape)
		}
		return []Tensor{w.call("view.dtype", t.inputs.Narrow(0, start, len(data)), dtype).Reshape(shape...)}
	})[0]
}
