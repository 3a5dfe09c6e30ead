package nn

import (
	"fmt"

	"restyle/libtorch"
)

// cell is one layer of an LSTM, in one direction. Its gates are in PyTorch's order: input, forget, cell, output.
type cell struct {
	inputWeight, hiddenWeight, inputBias, hiddenBias *Param
	width                                            int
}

func newCell(p Path, suffix string, in, width int) cell {
	// The four lie end to end, as cuDNN wants them. It would otherwise gather them at every call.
	gates := 4 * width
	flat := uniform(p, width, gates*(in+width+2)).Split(0, gates*in, gates*width, gates, gates)
	add := func(name string, part Tensor) *Param { return p.Add(name+suffix, part) }
	return cell{add("weight_ih", flat[0].Reshape(gates, in)), add("weight_hh", flat[1].Reshape(gates, width)), add("bias_ih", flat[2]), add("bias_hh", flat[3]), width}
}

// step maps x [batch, in] and the state h, c [batch, width] to the next state.
func (l cell) step(x, h, c Tensor) (Tensor, Tensor) {
	fromInput := l.inputWeight.Linear(x, l.inputBias)
	defer fromInput.Free()
	inputs := l.hiddenWeight.addLinear(fromInput, h, l.hiddenBias)
	defer inputs.Free() // no derivative needs them
	return l.gate(inputs, c)
}

// gate maps the gates' inputs [batch, 4·width] and c to the next state.
func (l cell) gate(inputs, c Tensor) (Tensor, Tensor) {
	h := inputs.Worker().Only(func() Tensor {
		gates := inputs.Split(1, l.width, l.width, l.width, l.width)
		c = gates[1].Sigmoid().Mul(c).AddProduct(gates[0].Sigmoid(), gates[2].Tanh()).Escape()
		return gates[3].Sigmoid().Mul(c.Tanh())
	})
	return h, c
}

// run maps x [time, batch, in] to [time, batch, width], from a state of zeros. Every kernel wants time first.
func (l cell) run(x Tensor) Tensor {
	w, dtype := x.Worker(), x.DType()
	if w.Mode().SecondOrder {
		return l.recur(x.Linear(l.inputWeight.Cast(), l.inputBias.Cast().Add(l.hiddenBias.Cast())))
	}
	if w.Device().IsCUDA() || !libtorch.Library().FastBFloat16 {
		x = x.Precise() // the fused kernels do not all take bfloat16
	}
	weights := Values([]*Param{l.inputWeight, l.hiddenWeight, l.inputBias, l.hiddenBias})
	for i, weight := range weights {
		weights[i] = weight.To(x.DType())
	}
	zeros := w.Zeros(x.DType(), 1, x.Size(1), l.width)
	const hasBias, layers, dropout, bidirectional, batchFirst = true, 1, 0.0, false, false
	return w.Call("lstm.input", x, []Tensor{zeros, zeros}, weights, hasBias, layers, dropout, w.Mode().Grad, bidirectional, batchFirst)[0].To(dtype)
}

// LSTM is a stack of forward layers with dropout between them.
type LSTM struct {
	layers []cell
	drop   Dropout
}

// NewLSTM makes a stack.
func NewLSTM(p Path, in, width, layers int, drop Dropout) LSTM {
	l := LSTM{drop: drop}
	for i := range layers {
		l.layers, in = append(l.layers, newCell(p, fmt.Sprint("_l", i), in, width)), width
	}
	return l
}

// Forward maps x [batch, time, in] to [batch, time, width], from a state of zeros.
func (l LSTM) Forward(x Tensor) Tensor {
	return x.Worker().Only(func() Tensor {
		x = x.Transpose(0, 1).Contiguous()
		for i, layer := range l.layers {
			if i > 0 {
				x = l.drop.Forward(x)
			}
			x = layer.run(x)
		}
		return x.Transpose(0, 1)
	})
}

// Step maps x [batch, in] to [batch, width]. The state is h then c [batch, width], for each layer.
func (l LSTM) Step(x Tensor, state []Tensor) (output Tensor, next []Tensor) {
	for i, layer := range l.layers {
		if i > 0 {
			x = l.drop.Forward(x)
		}
		var c Tensor
		x, c = layer.step(x, state[2*i], state[2*i+1])
		next = append(next, x, c)
	}
	return x, next
}

// Given is for inputs that end, at every step, in constant [batch, columns]. body gets what to end them in instead. On a
// CPU that is each sentence's number, one-hot, for which the first layer has the constant's product ready.
func (l LSTM) Given(constant Tensor, body func(standIn Tensor)) {
	w, weight, batch, columns := constant.Worker(), l.layers[0].inputWeight, constant.Size(0), constant.Size(1)
	if w.Device().IsCUDA() || 2*batch > columns || weight.params.Frozen() {
		body(constant)
		return
	}
	parts := weight.Cast().Split(1, weight.value.Size(1)-columns, columns)
	folded := libtorch.Cat(1, parts[0], parts[1].Contiguous().Linear(constant.Contiguous(), Tensor{}))
	With([]*Param{weight}, []Tensor{folded}, func() { body(w.Identity(constant.DType(), batch)) })
}

// State is a state for Step in which every h and c is initial [batch, width].
func (l LSTM) State(initial Tensor) []Tensor {
	state := make([]Tensor, 2*len(l.layers))
	for i := range state {
		state[i] = initial
	}
	return state
}

// BiLSTM is a stack of bidirectional layers. Padding never reaches a sentence's own positions.
type BiLSTM struct {
	forward, backward []cell
	drop              Dropout
}

// NewBiLSTM makes a stack whose directions are each half the width.
func NewBiLSTM(p Path, in, width, layers int, drop Dropout) BiLSTM {
	l := BiLSTM{drop: drop}
	for i := range layers {
		l.forward = append(l.forward, newCell(p, fmt.Sprint("_l", i), in, width/2))
		l.backward = append(l.backward, newCell(p, fmt.Sprint("_l", i, "_reverse"), in, width/2))
		in = width
	}
	return l
}

// Forward maps x [batch, time, in], padded at the end, to [batch, time, width].
func (l BiLSTM) Forward(x Tensor, lengths []int) Tensor {
	// Only unpacked input reaches the fast kernels, so each sentence is reversed within its own length.
	w, batch, time := x.Worker(), len(lengths), x.Size(1)
	read, joined := make([]int, 2*time*batch), make([]int, batch*time*2)
	for i, length := range lengths {
		for t := range time {
			steps := [2]int{t, t}
			if t < length {
				steps[1] = length - 1 - t
			}
			for direction, step := range steps {
				at := (direction*time+step)*batch + i
				read[at], joined[(i*time+t)*2+direction] = i*time+t, at
			}
		}
	}
	in, out := w.Ints(read, 2, time, batch).Unbind(0), w.Ints(joined)
	for i := range l.forward {
		if i > 0 {
			x = l.drop.Forward(x)
		}
		x = w.Only(func() Tensor {
			rows := x.Reshape(batch*time, -1)
			both := libtorch.Cat(0, l.forward[i].run(rows.Rows(in[0])), l.backward[i].run(rows.Rows(in[1])))
			return both.Reshape(2*time*batch, -1).Rows(out).Reshape(batch, time, -1)
		})
	}
	return x
}

// FinalStates joins what each direction of a BiLSTM's output [batch, time, width] holds after the whole
// sentence, into [batch, width].
func FinalStates(output Tensor, lengths []int) Tensor {
	time, width := output.Size(1), output.Size(2)
	halves := make([]int, 0, 2*len(lengths))
	for i, length := range lengths {
		halves = append(halves, 2*(i*time+length-1), 2*i*time+1)
	}
	return output.Reshape(-1, width/2).Rows(output.Worker().Ints(halves)).Reshape(-1, width)
}
