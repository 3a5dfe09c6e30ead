package libtorch

// Constant is a matrix [out, in] that never changes, kept only in the layouts in which it multiplies fastest.
type Constant struct {
	forward, backward Tensor // it and, if it can be differentiated through, its transpose
	scales, zeros     Tensor // of its rows, in int8
	columns           Tensor // what those were divided by, if they were
}

// Constant lays the matrix out for the worker's mode. It lasts until it is freed.
func (t Tensor) Constant() (c Constant) {
	w, mode := t.Worker(), t.w.mode
	w.NoGrad(func() {
		w.Scope(func() {
			if t = t.Detach(); mode.Int8 {
				c = t.quantised()
				return
			}
			t = t.To(mode.Compute)
			if c.forward = t.blocked().Persist(); mode.Grad {
				c.backward = t.T().blocked().Persist()
			}
		})
	})
	return c
}

func (t Tensor) suitsBlocking() bool {
	return t.suitsOneDNN() || t.DType() == BFloat16 && t.w.device == CPU && Library().FastBFloat16
}

func (t Tensor) blocked() Tensor {
	if !t.suitsBlocking() {
		return t
	}
	return t.w.call("mkldnn::_reorder_linear_weight", t.Contiguous(), typicalRows)
}

// Linear is x·cᵀ, for x [rows, in]. oneDNN compiles a kernel for each number of rows, so it should be a Bucket.
func (c Constant) Linear(x Tensor) (y Tensor) {
	w := x.Worker()
	switch {
	case c.scales.Defined():
		return c.quantisedLinear(x, int8Levels())
	case w.mode.Grad && x.RequiresGrad():
		w.NoGrad(func() { y = c.Linear(x) })
		return constantRule.Attach(y, []Tensor{x}, []Tensor{c.backward, c.forward})
	case x.suitsBlocking():
		return x.oneDNNLinear(c.forward, Tensor{})
	default:
		return w.call("linear", x, c.forward)
	}
}

var constantRule Rule

func init() {
	constantRule = NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
		return []Tensor{Constant{forward: saved[0], backward: saved[1]}.Linear(upstream)}
	}).Twice()
}

// Free drops the matrix.
func (c Constant) Free() {
	for _, t := range []Tensor{c.forward, c.backward, c.scales, c.zeros, c.columns} {
		t.Free()
	}
}

// AddLinear is t + x·weightᵀ, for matrices. It may overwrite t.
func (t Tensor) AddLinear(x, weight Tensor) Tensor {
	if t.w.mode.Grad || !t.suitsBlocking() || x.Len()*weight.Size(0) < minOneDNNWork {
		return t.w.call("addmm_", t, x, weight.T())
	}
	return t.w.call("mkldnn::_linear_pointwise.binary", x, t, weight, nil, "add")
}
