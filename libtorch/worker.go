package libtorch

// #include "shim.h"
import "C"

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/cgo"
	"sync"
)

// ErrClosed is returned by a worker that has been closed.
var ErrClosed = errors.New("the worker is closed")

// Mode is how layers and operators behave. The zero value is inference in float32.
type Mode struct {
	Grad        bool  // record the autograd graph
	Dropout     bool  // drop units at random
	SecondOrder bool  // use only operators that have second derivatives on every device
	Compute     DType // the type of activations; float32 if unset
	Blank       bool  // Uniform and Normal leave their values unset, for weights that are about to be loaded
	Int8        bool  // multiply by a Constant in 8 bits; only in inference, in float32, where HasInt8
}

// Worker runs tensor code on one device, on an OS thread of its own. Do and Close are safe for
// concurrent use; every other method, and every tensor, is for use inside Do.
type Worker struct {
	device  Device
	context *C.rt_context
	handle  cgo.Handle
	jobs    chan func()
	turn    sync.Mutex
	closed  bool

	mode       Mode
	slots      []slot
	scopes     [][]Tensor // scopes[0] lasts as long as the worker
	live       int
	words      []int64 // the arguments of the call being made
	made       []Tensor
	failed     *Error              // the panic of a backward rule, on its way through C++
	hubs       int                 // counts the weights that have been reused
	factors    map[int][2][]Tensor // during Grad, by hub: those of its gradient
	needed     uint64              // during a rule: a bit for each input whose gradient is wanted
	shared     map[any]any
	drawsMasks bool
	offsets    *rand.Rand // of dropout's masks
	trace      func(operator string)
	tape       *tape // while a Replayer follows a step
}

// NewWorker starts a worker whose CPU operators use the given number of threads.
func NewWorker(device Device, threads int) (*Worker, error) {
	index, err := device.cudaIndex()
	if err = errors.Join(Library().Mismatch, err); err != nil {
		return nil, err
	}
	w := &Worker{device: device, drawsMasks: device.IsCUDA(), jobs: make(chan func()), scopes: make([][]Tensor, 1), factors: map[int][2][]Tensor{}, shared: map[any]any{}}
	w.handle = cgo.NewHandle(w)
	go func() {
		runtime.LockOSThread() // never unlocked, so libtorch's thread-local state ends with the thread
		for job := range w.jobs {
			job()
		}
	}()
	err = w.Do(func() error {
		var context *C.rt_context
		check("open "+string(device), C.rt_open(C.int(index), C.int(threads), C.uintptr_t(w.handle), &context))
		w.context = context
		w.setMode(Mode{})
		w.Seed(0)
		return nil
	})
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Do runs body on the worker's thread, in a scope, and returns its error or its panic as an *Error.
func (w *Worker) Do(body func() error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.closed {
		return ErrClosed
	}
	done := make(chan error, 1)
	w.jobs <- func() {
		var err error
		defer func() {
			if recovered := recover(); recovered != nil {
				err = asError(recovered)
			}
			done <- err
		}()
		w.Scope(func() { err = body() })
	}
	return <-done
}

// Close frees every tensor and ends the thread.
func (w *Worker) Close() {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.closed {
		return
	}
	w.closed = true
	done := make(chan struct{})
	w.jobs <- func() {
		C.rt_close(w.context)
		w.slots, w.shared = nil, nil
		close(done)
	}
	<-done
	close(w.jobs)
	w.handle.Delete()
}

// Shared gives the worker's one value for a key, which it creates when it is first asked.
func Shared[T any](w *Worker, key any, create func() T) T {
	if _, known := w.shared[key]; !known {
		w.shared[key] = create()
	}
	return w.shared[key].(T)
}

// Device is where the worker's tensors are.
func (w *Worker) Device() Device { return w.device }

// Mode is the mode in force.
func (w *Worker) Mode() Mode { return w.mode }

// In runs body in another mode.
func (w *Worker) In(mode Mode, body func()) {
	defer w.setMode(w.mode)
	w.setMode(mode)
	body()
}

// NoGrad runs body without recording the graph, leaving the rest of the mode as it is.
func (w *Worker) NoGrad(body func()) {
	mode := w.mode
	mode.Grad = false
	w.In(mode, body)
}

func (w *Worker) setMode(mode Mode) {
	if mode.Compute == 0 {
		mode.Compute = Float32
	}
	w.mode = mode
	C.rt_set_grad_enabled(C.int(boolWord(mode.Grad)))
}

// Seed restarts the worker's own random generator.
func (w *Worker) Seed(seed uint64) {
	check("seed", C.rt_seed(w.context, C.uint64_t(seed)))
	w.offsets = rand.New(rand.NewPCG(seed, 0))
}

// Synchronize waits for the work queued on the device.
func (w *Worker) Synchronize() { check("synchronize", C.rt_synchronize(w.context)) }

// Trace runs body and returns how often it called each operator from Go.
func (w *Worker) Trace(body func()) map[string]int {
	calls := map[string]int{}
	w.trace = func(operator string) { calls[operator]++ }
	defer func() { w.trace = nil }()
	body()
	return calls
}
