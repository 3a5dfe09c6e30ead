package libtorch_test

import (
	"math"
	"slices"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
)

func TestConstantsMultiplyAndDifferentiateAsMatricesDo(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		matrix, values := w.Normal(1, 48, 32), w.Normal(1, 8, 32)
		for compute, tolerance := range map[libtorch.DType]float64{libtorch.Float32: 1e-4, libtorch.BFloat16: 0.05} {
			w.In(libtorch.Mode{Grad: true, Compute: compute}, func() {
				slope := func(times func(x libtorch.Tensor) libtorch.Tensor) []float64 {
					x := values.Leaf()
					return libtorch.Grad(times(x).Precise().Square().Mean(), []libtorch.Tensor{x}, libtorch.FreeGraph)[0].Doubles()
				}
				got := slope(func(x libtorch.Tensor) libtorch.Tensor { return matrix.Constant().Linear(x.To(compute)) })
				torchtest.Close(t, "the gradient", got, slope(func(x libtorch.Tensor) libtorch.Tensor { return x.MatMul(matrix.T()) }), tolerance)
			})
		}
	})
}

func TestInt8IsCloseAndIgnoresOtherRows(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		if !libtorch.HasInt8(w.Device()) {
			return
		}
		matrix, x := w.Normal(1, 48, 256), w.Normal(1, 4, 256).Mul(w.Floats([]float32{1, 1000, 0, 1e-3}, 4, 1))
		uneven := w.Floats(append(slices.Repeat([]float32{1}, 255), 100)) // a huge input, with tiny weights
		matrix, x = matrix.Div(uneven), x.Mul(uneven)
		want := x.MatMul(matrix.T())
		w.In(libtorch.Mode{Int8: true}, func() {
			c := matrix.Constant()
			got := c.Linear(x)
			for row := range 4 {
				if miss := got.Sub(want).Select(0, row).Norm().Item(); !(miss <= 0.03*want.Select(0, row).Norm().Item()) {
					t.Errorf("row %d is off by %v", row, miss)
				}
			}
			torchtest.Close(t, "a row alone", c.Linear(x.Narrow(0, 0, 1)).Doubles(), got.Select(0, 0).Doubles(), 1e-6)
		})
	})
}

func TestTanhGELUFollowsItsFormula(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		inputs := []float64{-1e4, -30, -2, -0.3, 0, 0.7, 3, 1e4}
		var want []float64
		for _, x := range inputs {
			want = append(want, x/2*(1+math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))))
		}
		torchtest.Close(t, "gelu_new", w.Doubles(inputs).To(libtorch.Float32).TanhGELU().Doubles(), want, 1e-6)
	})
}
