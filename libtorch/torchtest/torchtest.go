// Package torchtest has what tests of tensor code share.
package torchtest

import (
	"math"
	"os"
	"slices"
	"testing"

	"restyle/libtorch"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Run does body on a fresh worker: on the CPU, or on the device that RESTYLE_DEVICE names. Body is not on the
// test's goroutine, so it reports with Error and never with Fatal.
func Run(t testing.TB, body func(w *libtorch.Worker)) {
	t.Helper()
	device := libtorch.CPU
	if name := os.Getenv("RESTYLE_DEVICE"); name != "" {
		var err error
		if device, err = libtorch.FindDevice(name); err != nil {
			t.Fatal(err)
		}
	}
	w, err := libtorch.NewWorker(device, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := w.Do(func() error { body(w); return nil }); err != nil {
		t.Fatalf("%v\n%s", err, err.(*libtorch.Error).Stack) //nolint:errorlint // Do returns a panic unwrapped
	}
}

// Close checks that values agree to within a tolerance, which is relative for those above one.
func Close(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: %d values, want %d", what, len(got), len(want))
		return
	}
	for i := range want {
		if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Errorf("%s[%d] = %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

// CheckGradients compares the derivatives of a scalar function of float64 tensors with central differences,
// at up to a dozen elements of each input.
func CheckGradients(t testing.TB, inputs []Tensor, f func([]Tensor) Tensor) {
	t.Helper()
	const step, probes = 1e-6, 12
	w, leaves := inputs[0].Worker(), make([]Tensor, len(inputs))
	for i, input := range inputs {
		leaves[i] = input.Leaf()
	}
	for i, gradient := range libtorch.Grad(f(leaves), leaves, libtorch.FreeGraph) {
		analytic := make([]float64, inputs[i].Len())
		if gradient.Defined() {
			analytic = gradient.Doubles()
		}
		valueAt := func(element int, offset float64) (value float64) {
			w.Scope(func() {
				moved, values := slices.Clone(leaves), inputs[i].Doubles()
				values[element] += offset
				moved[i] = w.Doubles(values).Reshape(inputs[i].Shape()...).Leaf()
				value = f(moved).Item()
			})
			return value
		}
		var got, want []float64
		for element := 0; element < len(analytic); element += 1 + len(analytic)/probes {
			got, want = append(got, analytic[element]), append(want, (valueAt(element, step)-valueAt(element, -step))/(2*step))
		}
		Close(t, "the gradient of "+inputs[i].String(), got, want, 1e-5)
	}
}

// Slope turns a function into the squared length of its gradient, whose own gradient needs second derivatives.
func Slope(f func([]Tensor) Tensor) func([]Tensor) Tensor {
	return func(inputs []Tensor) Tensor {
		total := inputs[0].Sum().Scale(0)
		for _, gradient := range libtorch.Grad(f(inputs), inputs, libtorch.ExtendGraph) {
			if gradient.Defined() {
				total = total.Add(gradient.Square().Sum())
			}
		}
		return total
	}
}

// Doubles converts tensors to float64.
func Doubles(tensors ...Tensor) []Tensor {
	converted := make([]Tensor, len(tensors))
	for i, t := range tensors {
		converted[i] = t.To(libtorch.Float64)
	}
	return converted
}
