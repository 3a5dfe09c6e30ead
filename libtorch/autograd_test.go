package libtorch_test

import (
	"slices"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
)

type Tensor = libtorch.Tensor

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	index := func(a Tensor, values []int, shape ...int) Tensor { return a.Worker().Ints(values, shape...) }
	operators := map[string]func(a, b Tensor) Tensor{ // both [3, 4]
		"arithmetic": func(a, b Tensor) Tensor {
			return a.Mul(b).Sub(b.Neg()).AddScaled(a, 0.3).AddProduct(a, a).Scale(0.5).Shift(1)
		},
		"exp and log": func(a, b Tensor) Tensor { return a.Exp().Add(b.Square()).Log() },
		"activations": func(a, b Tensor) Tensor {
			return a.Tanh().Mul(b.Sigmoid()).Add(a.Relu().Mul(b.Softplus())).AtLeast(0.1)
		},
		"matmul":     func(a, b Tensor) Tensor { return a.MatMul(b.T()) },
		"linear":     func(a, b Tensor) Tensor { return a.Linear(b, a.Select(1, 0)) },
		"softmax":    func(a, b Tensor) Tensor { return a.Softmax().Mul(b.LogSoftmax()) },
		"layer norm": func(a, b Tensor) Tensor { return a.LayerNorm(b.Select(0, 0), b.Select(0, 1)) },
		"reductions": func(a, b Tensor) Tensor { return a.CumSum(1).SumOver(0).Mul(b.Mean()).Add(b.Reshape(-1).Norm()) },
		"cat, split": func(a, b Tensor) Tensor { return libtorch.Cat(1, a, b).Split(1, 3, 5)[1].Narrow(0, 1, 2) },
		"stack":      func(a, b Tensor) Tensor { return libtorch.Stack(0, a, b).Unbind(2)[1].Unsqueeze(0).Expand(2, -1, -1) },
		"rows":       func(a, b Tensor) Tensor { return a.Mul(b).Rows(index(a, []int{2, 0, 2, 2}, 2, 2)) },
		"gather":     func(a, b Tensor) Tensor { return a.Mul(b).Gather(1, index(a, []int{0, 0, 3, 1, 2, 2}, 3, 2)) },
		"scatter": func(a, b Tensor) Tensor {
			return a.ScatterAdd(1, index(a, []int{0, 0, 3, 1, 0, 0, 3, 1, 2, 2, 2, 2}, 3, 4), b)
		},
		"masks": func(a, b Tensor) Tensor { return a.MaskedFill(a.Less(b), 2).Mul(b) },
	}
	for name, operator := range operators {
		t.Run(name, func(t *testing.T) {
			torchtest.Run(t, func(w *libtorch.Worker) {
				inputs := torchtest.Doubles(w.Normal(1, 3, 4), w.Normal(1, 3, 4))
				f := func(x []Tensor) Tensor { return operator(x[0], x[1]).Tanh().Sum() }
				w.In(libtorch.Mode{Grad: true, SecondOrder: true}, func() {
					torchtest.CheckGradients(t, inputs, f)
					torchtest.CheckGradients(t, inputs, torchtest.Slope(f))
				})
			})
		})
	}
}

// Large float32 products take the oneDNN path, with a derivative of our own. float64 takes libtorch's.
func TestLargeLinearMatchesLibtorch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		for _, sizes := range [][2]int{{96, 300}, {300, 96}} {
			in, out := sizes[0], sizes[1]
			inputs := []Tensor{w.Normal(1, 5, 13, in), w.Normal(0.05, out, in), w.Normal(1, out)}
			results := func(x []Tensor) (all []Tensor) {
				w.In(libtorch.Mode{Grad: true}, func() {
					leaves := []Tensor{x[0].Leaf(), x[1].Leaf(), x[2].Leaf()}
					y := leaves[0].Linear(leaves[1], leaves[2])
					first := libtorch.Grad(y.Tanh().Sum(), leaves, libtorch.ExtendGraph)
					slope := first[0].Square().Sum().Add(first[1].Square().Mean()).Add(first[2].Square().Mean())
					all = slices.Concat(first, libtorch.Grad(slope, leaves, libtorch.FreeGraph), []Tensor{y})
				})
				return append(all, x[1].Pack().Linear(x[0], x[2]))
			}
			got, want := results(inputs), results(torchtest.Doubles(inputs...))
			for i, name := range []string{"dx", "dweight", "dbias", "d²x", "d²weight", "d²bias", "y", "packed y"} {
				torchtest.Close(t, name, got[i].Doubles(), want[i].Doubles(), 1e-4)
			}
		}
	})
}

func plainProduct(weight Tensor) libtorch.Product {
	return func(x Tensor, addends ...Tensor) Tensor {
		y := x.MatMul(weight.T())
		for _, addend := range addends {
			y = y.Add(addend)
		}
		return y
	}
}

func TestReusedWeightsMatchPlainProducts(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		for _, x := range [][]Tensor{{w.Normal(0.05, 200, 200), w.Normal(1, 40, 200), w.Normal(1, 200)}, {w.Normal(0.5, 2, 3, 3), w.Normal(1, 2, 1, 3), w.Normal(1, 3)}} {
			derivatives := func(prepare func(weight Tensor) libtorch.Product) (all []Tensor) {
				leaves := []Tensor{x[0].Leaf(), x[1].Leaf(), x[2].Leaf()}
				times := prepare(leaves[0])
				loss := times(times(times(leaves[1], leaves[2]).Tanh(), leaves[2], leaves[1]).Tanh(), leaves[1]).Square().Mean()
				libtorch.Grad(loss, leaves[1:], libtorch.KeepGraph) // which must leave nothing behind for the weight
				first := libtorch.Grad(loss, leaves, libtorch.ExtendGraph)
				return append(first, libtorch.Grad(first[0].Square().Sum().Add(first[1].Square().Sum()), leaves, libtorch.FreeGraph)...)
			}
			before := w.Live()
			w.Scope(func() {
				w.In(libtorch.Mode{Grad: true, SecondOrder: true}, func() {
					got := derivatives(Tensor.Reuse)
					for i, want := range derivatives(plainProduct) {
						scale := 1 / want.Reshape(-1).Norm().Item()
						torchtest.Close(t, "a derivative", got[i].Scale(scale).Doubles(), want.Scale(scale).Doubles(), 1e-5)
					}
				})
			})
			if w.Live() != before {
				t.Errorf("%d tensors leaked", w.Live()-before)
			}
		}
	})
}

var (
	cube = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
		return []Tensor{upstream.Mul(saved[0].Square()).Scale(3)}
	})
	broken = libtorch.NewRule(func(upstream Tensor, _ []Tensor) []Tensor { return []Tensor{upstream.Reshape(7, 7)} })
)

func TestRuleWrittenInGo(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		w.In(libtorch.Mode{Grad: true}, func() {
			torchtest.CheckGradients(t, torchtest.Doubles(w.Normal(1, 5)), func(x []Tensor) Tensor {
				plain := x[0].Detach()
				return cube.Attach(plain.Square().Mul(plain), x, []Tensor{plain}).Tanh().Sum()
			})
		})
	})
}

func TestRuleFailuresAreErrors(t *testing.T) {
	w := newWorker(t)
	for want, differentiate := range map[string]func(x Tensor){
		"reshape": func(x Tensor) {
			libtorch.Grad(broken.Attach(x.Detach(), []Tensor{x}, nil).Sum(), []Tensor{x}, libtorch.FreeGraph)
		},
		"second derivatives need": func(x Tensor) {
			libtorch.Grad(cube.Attach(x.Detach(), []Tensor{x}, []Tensor{x}).Sum(), []Tensor{x}, libtorch.ExtendGraph)
		},
	} {
		err := w.Do(func() error {
			w.In(libtorch.Mode{Grad: true}, func() { differentiate(w.Normal(1, 3).Leaf()) })
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

func TestGraphOutlivesItsScope(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		w.In(libtorch.Mode{Grad: true}, func() {
			x, unused := w.Floats([]float32{1, 2}).Leaf(), w.Floats([]float32{0}).Leaf()
			var y Tensor
			w.Scope(func() { y = x.Square().Square().Sum().Escape() })
			gradients := libtorch.Grad(y, []Tensor{x, unused}, libtorch.FreeGraph)
			torchtest.Close(t, "4x³", gradients[0].Doubles(), []float64{4, 32}, 0)
			if gradients[1].Defined() {
				t.Error("an unused input has a gradient")
			}
		})
	})
}
