package libtorch

import (
	"math"
	"slices"
	"sync"
)

const (
	uint8Type, int8Type DType = 0, 1
	weightLevels              = 127
)

// quantised rounds each row to whole multiples of a scale of its own. A model can hold huge inputs in columns whose
// weights barely differ, as T5's last layer does, and those would take all the inputs' levels. So uneven columns are made alike.
func (t Tensor) quantised() Constant {
	const uneven, least = 0.1, 0.02 // of the usual spread
	w, columns := t.w, Tensor{}
	mean := t.SumOver(0).Scale(1 / float64(t.Size(0)))
	work := t.Square() // reused, since the matrix may be a model's largest
	spreads := w.call("sqrt", work.SumOver(0).Scale(1/float64(t.Size(0))).Sub(mean.Square()).AtLeast(0))
	if usual := w.call("median", spreads).Item(); w.call("min", spreads).Item() < uneven*usual {
		columns = spreads.AtLeast(least * usual).Persist()
		w.call("div.out", t, columns, work)
	} else {
		work.Assign(t)
	}
	largest := w.call("maximum", w.call("amax", work, []int{1}, true), w.call("amin", work, []int{1}, true).Neg())
	scales := largest.AtLeast(math.SmallestNonzeroFloat32 * (1 << 30)).Scale(1.0 / weightLevels)
	whole := w.call("round_", w.call("div_.Tensor", work, scales)).To(int8Type)
	return Constant{
		forward: w.call("onednn::qlinear_prepack", whole, []int{typicalRows, t.Size(1)}).Persist(),
		scales:  scales.Reshape(-1).Persist(), zeros: w.Zeros(Int64, t.Size(0)).Persist(), columns: columns,
	}
}

// quantisedLinear rounds each row of x to that many levels on either side of zero, whatever the other rows hold.
func (c Constant) quantisedLinear(x Tensor, levels int) Tensor {
	w, zero := x.w, levels+1
	if c.columns.Defined() {
		x = x.Mul(c.columns)
	}
	magnitudes := w.call("amax", w.call("abs", x), []int{1}, true) // a row of zeros gets any numbers, and then a scale of zero
	middle := Shared(w, middleKey{zero, x.Size(1)}, func() Tensor { return w.Full(float64(zero)+0.5, Float32, x.Size(1)).Persist() })
	whole := w.call("addcmul", middle, x, w.call("reciprocal", magnitudes), float64(levels)).To(uint8Type)
	y := w.call("onednn::qlinear_pointwise", whole, 1/float64(levels), zero, c.forward, c.scales, c.zeros, nil, 1.0, 0, Float32, "none", nil, "")
	return w.call("mul_.Tensor", y, magnitudes)
}

// middleKey names a row that rounds and shifts. An operator is vectorised only if one operand at most is a scalar along rows.
type middleKey struct{ zero, width int }

// HasInt8 reports whether Mode.Int8 gives right sums on a device.
func HasInt8(device Device) bool { return device == CPU && int8Levels() > 0 }

// int8Levels is the finest rounding under which this CPU gets the largest products right, or 0. Without VNNI,
// oneDNN adds pairs of them in 16 bits, which saturate unless activations have only 7.
var int8Levels = sync.OnceValue(func() (finest int) {
	const rows, width = 4, 256
	w, err := NewWorker(CPU, 1)
	if err != nil || !Library().OneDNN {
		return 0
	}
	defer w.Close()
	_ = w.Do(func() error { // a libtorch that lacks the operator has no int8
		signs := w.Floats([]float32{1, -1, 1, -1}, rows, 1).Expand(rows, width).Contiguous()
		want, c := signs.MatMul(signs.T()).Doubles(), signs.quantised()
		for _, levels := range []int{63, 127} {
			if slices.EqualFunc(c.quantisedLinear(signs, levels).Doubles(), want, func(a, b float64) bool { return math.Abs(a-b) < 1e-2 }) {
				finest = levels
			}
		}
		return nil
	})
	return finest
})
