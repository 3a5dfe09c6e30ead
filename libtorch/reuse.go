package libtorch

// TimesTranspose is x·weightᵀ, for a weight [out, in] or a batch of them.
func TimesTranspose(x, weight Tensor) Tensor {
	if weight.Rank() == 2 {
		return x.Linear(weight, Tensor{})
	}
	return x.MatMul(weight.T())
}

// Reuse prepares x·tᵀ for a recurrence that needs it at every step. t is [out, in] for x [batch, in], or
// [batch, out, in], one matrix for each sentence, for x [batch, rows, in].
//
// Autograd would form and add up a full-size gradient of t at every step. Here each step only sets its two factors
// aside, and a hub between t and the steps, which autograd reaches after them all, makes one product of them. A
// step's derivative is another such step, so second derivatives gain in the same way.
func (t Tensor) Reuse() func(x Tensor) Tensor {
	w := t.Worker()
	if !w.mode.Grad || !t.RequiresGrad() {
		return func(x Tensor) Tensor { return TimesTranspose(x, t) }
	}
	w.hubs++
	r := reused{number: w.hubs}
	r.weights = []Tensor{hubRule.attach(r.note(), t.Detach(), []Tensor{t}, nil)}
	if t.Rank() == 2 && t.suitsOneDNN() {
		r.weights = append(r.weights, t.Pack().blocked, t.Detach().T().Contiguous().Pack().blocked)
	}
	return r.times
}

// reused is a weight, or its transpose.
type reused struct {
	number     int
	transposed int      // 0 or 1
	weights    []Tensor // the hub and, where that helps, it and its transpose as packed
}

func (r reused) note() int { return 2*r.number + r.transposed }

func (r reused) times(x Tensor) (y Tensor) {
	w, weight := x.Worker(), r.weights[0]
	w.NoGrad(func() {
		if r.transposed == 1 {
			weight = weight.T()
		}
		if len(r.weights) > 1 {
			y = Packed{weight, r.weights[1+r.transposed]}.Linear(x, Tensor{})
		} else {
			y = TimesTranspose(x, weight)
		}
	})
	if !w.mode.Grad {
		return y
	}
	return stepRule.attach(r.note(), y, []Tensor{x, r.weights[0]}, append([]Tensor{x}, r.weights...))
}

var stepRule, hubRule Rule

func init() {
	stepRule = newNotedRule(func(note int, upstream Tensor, saved []Tensor) []Tensor {
		w, x, r := upstream.w, saved[0], reused{note / 2, note % 2, saved[1:]}
		factors := w.factors[r.number]
		factors[r.transposed] = append(factors[r.transposed], upstream.Persist())
		factors[1-r.transposed] = append(factors[1-r.transposed], x.Persist())
		if w.factors[r.number], r.transposed = factors, 1-r.transposed; !x.RequiresGrad() {
			return make([]Tensor, 2)
		}
		return []Tensor{r.times(upstream), {}}
	}).Twice()
	hubRule = newNotedRule(func(note int, zeros Tensor, _ []Tensor) []Tensor {
		w := zeros.w
		defer w.dropFactors(note / 2)
		factors := w.factors[note/2]
		if factors[0] == nil {
			return []Tensor{{}}
		}
		outputs, inputs := Cat(-2, factors[0]...), Cat(-2, factors[1]...)
		if zeros.Rank() == 2 {
			return []Tensor{WeightGradient(outputs, inputs)}
		}
		return []Tensor{outputs.T().MatMul(inputs)}
	}).Twice()
}

func (w *Worker) dropFactors(hub int) {
	for _, side := range w.factors[hub] {
		for _, t := range side {
			t.Free()
		}
	}
	delete(w.factors, hub)
}
