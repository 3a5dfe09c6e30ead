package libtorch

// #include "shim.h"
import "C"

import (
	"runtime/cgo"
	"slices"
)

// Leaf shares the tensor's values, cut from any graph, and starts a new graph that can be differentiated.
func (t Tensor) Leaf() Tensor {
	w := t.Worker()
	return w.taped("leaf", []any{t}, func() []Tensor { return w.results("leaf", C.rt_new_leaf(w.context, C.int64_t(t.slot))) })[0]
}

// Detach shares the tensor's values outside the graph.
func (t Tensor) Detach() Tensor { return t.w.call("detach", t) }

// Graph says what Grad leaves behind.
type Graph int

// What can become of the graph.
const (
	FreeGraph   Graph = iota
	KeepGraph         // for another loss of the same forward pass
	ExtendGraph       // keep it, and make the gradients differentiable too
)

// Grad differentiates a scalar. An input that the scalar does not depend on gets an undefined gradient.
func Grad(output Tensor, inputs []Tensor, graph Graph) []Tensor {
	w := output.Worker()
	return slices.Clone(w.taped("grad", []any{output, inputs, graph}, func() []Tensor { return w.grad(output, inputs, graph) }))
}

func (w *Worker) grad(output Tensor, inputs []Tensor, graph Graph) []Tensor {
	w.words = append(w.words[:0], w.slotOf(output))
	w.putTensors(inputs)
	words := slices.Clone(w.words) // backward rules reuse w.words
	result := C.rt_grad(w.context, wordsPointer(words), C.int(boolWord(graph == ExtendGraph)), C.int(boolWord(graph != FreeGraph)))
	for hub := range w.factors { // which autograd had no need to reach
		w.dropFactors(hub)
	}
	if failed := w.failed; failed != nil {
		w.failed = nil
		takeString(result.error)
		panic(failed)
	}
	return w.results("grad", result)
}

// Rule is a derivative written in Go, for when it can be had faster than autograd would get it.
type Rule int

// Backward maps the gradient of a value, and what was saved with it, to one gradient for each input.
type Backward func(upstream Tensor, saved []Tensor) []Tensor

type rule struct {
	backward func(note int, upstream Tensor, saved []Tensor) []Tensor
	twice    bool // autograd can differentiate backward in its turn
}

var rules []rule

const mostRules = 1 << 10

// NewRule registers a derivative. Call it while the program initialises.
func NewRule(backward Backward) Rule {
	return newNotedRule(func(_ int, upstream Tensor, saved []Tensor) []Tensor { return backward(upstream, saved) })
}

// newNotedRule is for a derivative that is also told a number, which travels above the rule's own.
func newNotedRule(backward func(note int, upstream Tensor, saved []Tensor) []Tensor) Rule {
	rules = append(rules, rule{backward: backward})
	return Rule(len(rules) - 1)
}

// Twice declares that the rule saves only its inputs and its value, and derives from them by differentiable operators.
// It then serves second derivatives too.
func (r Rule) Twice() Rule {
	rules[r].twice = true
	return r
}

// Attach returns value, computed outside the graph, as a function of inputs that the rule differentiates.
// Saved tensors are not copied: the rule sees them as they are when it runs. If the first is value, it sees the result.
func (r Rule) Attach(value Tensor, inputs, saved []Tensor) Tensor {
	return r.attach(0, value, inputs, saved)
}

func (r Rule) attach(note int, value Tensor, inputs, saved []Tensor) Tensor {
	w := value.Worker()
	if w.mode.SecondOrder && !rules[r].twice {
		panic(newError("attach", "a backward rule has no second derivative"))
	}
	return w.taped("attach", []any{r, value, inputs, saved}, func() []Tensor { // a note names a hub, or follows from the calls before
		w.words = append(w.words[:0], w.slotOf(value))
		w.putTensors(inputs)
		w.putTensors(saved)
		return w.results("attach", C.rt_attach(w.context, C.int64_t(note*mostRules+int(r)), wordsPointer(w.words)))
	})[0]
}

// Needs tells a rule whether the Grad under way wants the gradient of one of its first 64 inputs. Of two losses, each wants only its own.
func (w *Worker) Needs(input int) bool { return w.needed>>input&1 != 0 }

//export rtBackward
func rtBackward(owner C.uintptr_t, number C.int64_t, extending C.int, needed C.uint64_t, words *C.int64_t, count C.size_t) (ok C.int) {
	w := cgo.Handle(owner).Value().(*Worker)
	defer func() { // a panic must not unwind through C++
		if recovered := recover(); recovered != nil {
			w.failed, ok = asError(recovered), 0
		}
	}()
	defer func(mode Mode) { w.mode = mode }(w.mode)
	w.needed = uint64(needed)
	rule, note := rules[number%mostRules], int(number/mostRules)
	if w.mode.Grad = extending != 0; w.mode.Grad && !rule.twice { // autograd has already set its own flag
		panic(newError("grad", "second derivatives need Mode.SecondOrder"))
	}
	w.Scope(func() {
		tensors := slices.Clone(w.adopt(words, count))
		for _, gradient := range rule.backward(note, tensors[0], tensors[1:]) {
			index := int64(-1)
			if gradient.Defined() {
				index = w.slotOf(gradient)
			}
			C.rt_return_gradient(w.context, C.int64_t(index))
		}
	})
	return 1
}
