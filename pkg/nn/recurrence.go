package nn

import "restyle/libtorch"

// cuDNN's LSTM has no second derivative, and autograd's, through each step's operators, takes about a hundred more for each
// step. But the first derivative is a linear recurrence, whose coefficients follow from the forward pass for all steps at once.
// So the two rules here are that recurrence and its transpose, and autograd differentiates only the coefficients.
//
// A trace is [time, batch, 6·width]: the inputs z of the four gates, then c, then h.

// recur maps the inputs' share of z, [time, batch, 4·width], to h [time, batch, width], with two derivatives.
func (l cell) recur(fromInput Tensor) Tensor {
	w, weight := fromInput.Worker(), l.hiddenWeight.Cast()
	trace := w.Empty(fromInput.DType(), fromInput.Size(0), fromInput.Size(1), 6*l.width)
	w.NoGrad(func() {
		w.Scope(func() {
			h := w.Zeros(trace.DType(), trace.Size(1), l.width)
			c, recurrent, inputs := h, weight.Pack(), fromInput.Unbind(0)
			for t, step := range trace.Unbind(0) {
				z := recurrent.AddLinear(inputs[t], h, Tensor{})
				h, c = l.gate(z, c)
				step.AssignCat(1, z, c, h)
				z.Free()
			}
		})
	})
	return traceRule.Attach(trace, []Tensor{fromInput, weight}, []Tensor{trace, weight}).Narrow(2, 5*l.width, l.width)
}

var traceRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	w, weight, n := upstream.Worker(), saved[1], saved[1].Size(1)
	parts := saved[0].Split(2, n, n, n, n, n, n)
	i, f, g, o, squashed := parts[0].Sigmoid(), parts[1].Sigmoid(), parts[2].Tanh(), parts[3].Sigmoid(), parts[4].Tanh()
	slopes := libtorch.Cat(2, g.TimesSigmoidSlope(i), earlier(parts[4]).TimesSigmoidSlope(f), i.TimesTanhSlope(g), squashed.TimesSigmoidSlope(o))
	gradients := []Tensor{coefficients{slopes, o.TimesTanhSlope(squashed), f, weight}.back(upstream), {}}
	if w.Needs(1) {
		gradients[1] = libtorch.WeightGradient(gradients[0], earlier(parts[5]))
	}
	return gradients
}).Twice()

// earlier is x [time, ...] as it was one step before, from zeros.
func earlier(x Tensor) Tensor {
	return libtorch.Cat(0, x.Worker().Zeros(x.DType(), 1, x.Size(1), x.Size(2)), x.Narrow(0, 0, x.Size(0)-1))
}

// coefficients are the derivatives within each step.
type coefficients struct {
	gates  Tensor // of c by the first three gates' z, and of h by the last one's: [time, batch, 4·width]
	cell   Tensor // of h by c, [time, batch, width]
	forget Tensor // of c by the c before
	weight Tensor // of z by the h before, [4·width, width]
}

// back maps the gradient of a trace to the whole gradient of each z.
func (k coefficients) back(upstream Tensor) Tensor {
	w, n, time, batch := upstream.Worker(), k.weight.Size(1), upstream.Size(0), upstream.Size(1)
	dz, sources := w.Empty(k.gates.DType(), time, batch, 4*n), w.Empty(k.gates.DType(), time, batch, 4*n) // of each z: dc, dc, dc, dh
	w.NoGrad(func() {
		w.Scope(func() {
			given, recurrent := upstream.Split(2, 4*n, n, n), k.weight.T().Contiguous().Pack()
			toZ, toC, toH := given[0].Unbind(0), given[1].Unbind(0), given[2].Contiguous().Unbind(0)
			gates, cell, forget, dzs, from := k.gates.Unbind(0), k.cell.Unbind(0), k.forget.Unbind(0), dz.Unbind(0), sources.Unbind(0)
			var dc Tensor
			for t := time - 1; t >= 0; t-- {
				direct, dh := toC[t], toH[t]
				if t+1 < time {
					direct, dh = direct.AddProduct(dc, forget[t+1]), recurrent.AddLinear(dh, dzs[t+1], Tensor{})
				}
				dc = direct.AddProduct(dh, cell[t])
				from[t].AssignCat(1, dc, dc, dc, dh)
				dzs[t].AssignAddProduct(toZ[t], from[t], gates[t])
			}
		})
	})
	if mode := w.Mode(); mode.Grad {
		mode.SecondOrder = false // this is a first derivative already
		w.In(mode, func() {
			dz = backRule.Attach(dz, []Tensor{upstream, k.gates, k.cell, k.forget, k.weight}, []Tensor{k.gates, k.cell, k.forget, k.weight, sources, dz.Detach()})
		})
	}
	return dz
}

// backRule runs the transposed recurrence, forwards in time. It gives how far z, c and h would move if each z were nudged.
var backRule = libtorch.NewRule(func(nudges Tensor, saved []Tensor) []Tensor {
	k, sources, dz := coefficients{saved[0], saved[1], saved[2], saved[3]}, saved[4], saved[5]
	w, n, batch := nudges.Worker(), k.weight.Size(1), nudges.Size(1)
	trace := w.Empty(nudges.DType(), nudges.Size(0), batch, 6*n)
	w.Scope(func() {
		h := w.Zeros(trace.DType(), batch, n)
		c, recurrent, nudged := h, k.weight.Pack(), nudges.Contiguous().Unbind(0)
		gates, cell, forget := k.gates.Unbind(0), k.cell.Unbind(0), k.forget.Unbind(0)
		for t, step := range trace.Unbind(0) {
			w.Scope(func() {
				z := recurrent.AddLinear(nudged[t], h, Tensor{})
				moves := z.Mul(gates[t]).Split(1, n, n, n, n)
				c = moves[0].Add(moves[1]).Add(moves[2]).AddProduct(c, forget[t]).Escape()
				h = moves[3].AddProduct(c, cell[t]).Escape()
				step.AssignCat(1, z, c, h)
			})
		}
	})
	moved := trace.Split(2, 4*n, n, n)
	dc, dh := sources.Narrow(2, 0, n), sources.Narrow(2, 3*n, n)
	return []Tensor{trace, moved[0].Mul(sources), moved[1].Mul(dh), earlier(moved[1]).Mul(dc), libtorch.WeightGradient(dz, earlier(moved[2]))}
})
