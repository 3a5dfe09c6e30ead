package libtorch_test

import (
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
)

func TestReplaysTakeNewUploadsAndNeverAnotherStepsGraph(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		total, want := w.Zeros(libtorch.Float32), 0.0
		r := w.NewReplayer(torchtest.Graphs(w), func(err error) { t.Error(err) })
		live := w.Live()
		for n := range 60 {
			values, factor := []float32{float32(n), 1, 2}[:2+n%2], float64(1+n%3)
			r.Run(0, []libtorch.Tensor{total}, func() { total.Accumulate(w.Floats(values).Sum().Scale(factor).Add(w.Ints([]int{n}).Sum())) })
			want += float64(n+1+2*(n%2))*factor + float64(n)
		}
		if got := total.Item(); got != want || r.Graphs() != 6 {
			t.Errorf("the total is %v from %d graphs, want %v from one for each length and factor", got, r.Graphs(), want)
		}
		w.Sweep(total)
		if r.Close(); w.Live() != live {
			t.Errorf("%d tensors live, want %d", w.Live(), live)
		}
	})
}

func TestAStepThatReadsBackIsNeverCaptured(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		total, r := w.Full(1, libtorch.Float32), w.NewReplayer(torchtest.Graphs(w), func(err error) { t.Error(err) })
		defer r.Close()
		for range 8 {
			r.Run(0, []libtorch.Tensor{total}, func() { total.Accumulate(w.Doubles([]float64{total.Item()}).Sum()) })
		}
		if total.Item() != 256 || r.Graphs() != 0 {
			t.Errorf("the total is %v from %d graphs, want 256 from none", total.Item(), r.Graphs())
		}
	})
}

type brokenGraphs func() (replay func())

func (b brokenGraphs) Capture(func()) func() { return b() }

func (brokenGraphs) Drop() {}

func TestBrokenGraphsAreAbandonedWithNoHarm(t *testing.T) {
	for reason, graphs := range map[string]brokenGraphs{
		"differs from the plain step": func() func() { return func() {} },
		"no capture":                  func() func() { panic("no capture") },
	} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			total, told := w.Zeros(libtorch.Float32), ""
			r := w.NewReplayer(graphs, func(err error) { told += err.Error() })
			for n := range 10 {
				r.Run(0, []libtorch.Tensor{total}, func() { total.Accumulate(w.Ints([]int{n}).Sum()) })
			}
			if total.Item() != 45 || strings.Count(told, reason) != 1 {
				t.Errorf("the total is %v, want 45; told %q, want %q once", total.Item(), told, reason)
			}
		})
	}
}
