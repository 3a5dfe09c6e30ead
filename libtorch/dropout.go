package libtorch

import (
	"math"
	"math/rand/v2"
)

// DropoutMask is 1/keep with the probability keep, and else 0.
func (w *Worker) DropoutMask(keep float64, dtype DType, shape ...int) Tensor {
	if w.drawsMasks {
		return w.call("bernoulli_.float", w.Empty(dtype, shape...), keep, withGenerator{}).Scale(1 / keep)
	}
	// A CPU draws slowly and on one thread, so each mask is a random window on one long draw.
	const offsets = 1 << 18
	pool, count := Shared(w, maskKey{keep, dtype}, func() *Tensor { return new(Tensor) }), product(shape)
	if !pool.alive() || pool.Len() < count+offsets {
		pool.Free()
		*pool = w.longDraw(keep, count+count/4+offsets).To(dtype).Persist()
	}
	return pool.Narrow(0, w.offsets.IntN(offsets), count).Reshape(shape...)
}

// DrawMasks has a CPU draw each mask, as a GPU does. A replay could not move a window.
func (w *Worker) DrawMasks() { w.drawsMasks = true }

type maskKey struct {
	keep  float64
	dtype DType
}

// longDraw starts alike whatever its length, so that a mask does not depend on those before it.
func (w *Worker) longDraw(keep float64, length int) Tensor {
	values, random, bound := make([]float32, length), rand.NewPCG(1, 1), uint64(keep*math.MaxUint32)
	for i := range values {
		if random.Uint64()>>32 <= bound {
			values[i] = float32(1 / keep)
		}
	}
	return w.Floats(values)
}
