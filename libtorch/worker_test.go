package libtorch_test

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
)

func newWorker(t *testing.T) *libtorch.Worker {
	t.Helper()
	w, err := libtorch.NewWorker(libtorch.CPU, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func TestScopesFreeTensors(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		expect := func(when string, live int) {
			if w.Live() != live {
				t.Errorf("%s: %d live tensors, want %d", when, w.Live(), live)
			}
		}
		var kept Tensor
		w.Scope(func() {
			w.Scope(func() {
				w.Normal(1, 2).Escape()
				kept = w.Normal(1, 2).Persist()
			})
			expect("after the inner scope", 2)
			state := w.Floats([]float32{0})
			for range 100 {
				state = state.Shift(0.5).Shift(0.5)
				w.Sweep(state)
			}
			expect("after a swept loop", 2)
			torchtest.Close(t, "state", state.Doubles(), []float64{100}, 0)
		})
		expect("after both scopes", 1)
		kept.Free()
		kept.Free()
		expect("after Free", 0)
	})
}

func TestFailuresAreErrorsAndLeakNothing(t *testing.T) {
	w, other := newWorker(t), newWorker(t)
	var foreign Tensor
	if err := other.Do(func() error { foreign = other.Normal(1, 1).Persist(); return nil }); err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		kind libtorch.Kind
		do   func()
	}{
		"shapes":        {libtorch.Failed, func() { w.Normal(1, 2, 3).MatMul(w.Normal(1, 2, 3)) }},
		"index":         {libtorch.Failed, func() { w.Normal(1, 2, 3).Rows(w.Ints([]int{2})) }},
		"no operator":   {libtorch.Failed, func() { w.Call("no_such_operator") }},
		"wrong type":    {libtorch.Failed, func() { w.Call("add.Tensor", "a", true) }},
		"too few":       {libtorch.Failed, func() { w.Call("add.Tensor") }},
		"too many":      {libtorch.Failed, func() { w.Call("neg", w.Normal(1, 1), 1) }},
		"undefined":     {libtorch.Failed, func() { Tensor{}.Neg() }},
		"short data":    {libtorch.Failed, func() { w.Floats([]float32{1}, 2, 2) }},
		"other worker":  {libtorch.Failed, func() { w.Normal(1, 1).Add(foreign) }},
		"no graph":      {libtorch.Failed, func() { libtorch.Grad(w.Normal(1), []Tensor{w.Normal(1)}, libtorch.FreeGraph) }},
		"Go panic":      {libtorch.Failed, func() { w.Normal(1, 1).Size(5) }},
		"out of memory": {libtorch.OutOfMemory, func() { w.Empty(libtorch.Float32, 1<<28, 1<<28) }},
		"after free": {libtorch.UseAfterFree, func() {
			var stale Tensor
			w.Scope(func() { stale = w.Normal(1, 1) })
			w.Normal(1, 1) // takes the same slot
			stale.Neg()
		}},
	}
	for name, c := range cases {
		err := w.Do(func() error {
			w.In(libtorch.Mode{Dropout: true}, func() { w.Scope(c.do) })
			return nil
		})
		if failure, ok := errors.AsType[*libtorch.Error](err); !ok || failure.Kind != c.kind {
			t.Errorf("%s: got %v, want a failure of kind %d", name, err, c.kind)
		} else if name == "shapes" && (failure.Operator != "matmul" || !slices.Equal(failure.Shapes[1], []int{2, 3})) {
			t.Errorf("the error does not say where: %v", err)
		}
		if w.Live() != 0 || w.Mode().Dropout {
			t.Errorf("%s left %d tensors and the mode %+v", name, w.Live(), w.Mode())
		}
	}
	w.Close()
	if err := w.Do(func() error { return nil }); !errors.Is(err, libtorch.ErrClosed) {
		t.Errorf("a closed worker returned %v", err)
	}
}

func TestWorkersDoNotShareRandomness(t *testing.T) {
	draws := make([][]float32, 4)
	var group sync.WaitGroup
	for i := range draws {
		w := newWorker(t)
		group.Go(func() {
			if err := w.Do(func() error {
				w.Seed(uint64(i / 2))
				for range 200 {
					draws[i] = append(draws[i], w.Uniform(0, 1, 3).Floats()...)
				}
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if !slices.Equal(draws[0], draws[1]) || !slices.Equal(draws[2], draws[3]) || slices.Equal(draws[0], draws[2]) {
		t.Error("draws must depend on the worker's seed, and on nothing else")
	}
}

func TestMasksHaveTheirProbabilityAndDependOnTheSeedAlone(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		for _, keep := range []float64{0.1, 0.7, 1} {
			draw := func(count int) Tensor { return w.DropoutMask(keep, libtorch.Float64, count).Scale(keep) }
			w.Seed(3)
			short := draw(1000)
			a, b := draw(400_000), draw(400_000) // the standard error is under 0.001
			torchtest.Close(t, "the shares kept by one and by two", []float64{a.Mean().Item(), a.Mul(b).Mean().Item()}, []float64{keep, keep * keep}, 0.004)
			w.Seed(3)
			torchtest.Close(t, "a mask after longer ones", draw(1000).Doubles(), short.Doubles(), 0)
		}
	})
}

func TestTopKMatchesLibtorch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		x := w.Normal(1, 7, 300)
		x.PutFlat(w.Ints([]int{0, 1, 299}), math.Inf(-1))
		for _, k := range []int{1, 5, 32, 40} {
			values, columns := x.TopK(k)
			if want := w.Call("topk", x, k); !slices.Equal(values, want[0].Floats()) || !slices.Equal(columns, want[1].Ints()) {
				t.Errorf("the top %d differ", k)
			}
		}
	})
}

func TestThereIsNoDefaultDevice(t *testing.T) {
	if _, err := libtorch.NewWorker("", 1); err == nil {
		t.Error("a worker opened with no device")
	}
	for _, name := range []string{"gpu", "cuda:-1", "cuda:999"} {
		if device, err := libtorch.FindDevice(name); err == nil {
			t.Errorf("%s resolved to %s", name, device)
		}
	}
}
