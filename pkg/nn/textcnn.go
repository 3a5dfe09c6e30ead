package nn

import "restyle/libtorch"

// TextCNN is Kim's sentence classifier: filters of several widths, the largest response of each, and a linear layer.
type TextCNN struct {
	filters []Linear // over windows of 1, 2, ... positions, laid side by side
	output  Linear
	drop    Dropout
}

// NewTextCNN makes count filters of each width up to widest.
func NewTextCNN(p Path, in, count, widest, classes int, drop Dropout) TextCNN {
	c := TextCNN{drop: drop}
	for width := 1; width <= widest; width++ {
		c.filters = append(c.filters, NewLinear(p.Sub("filters").Sub(width), width*in, count))
	}
	c.output = NewLinear(p.Sub("output"), widest*count, classes)
	return c
}

// Forward maps x [batch, time, in], padded at the end, to logits [batch, classes].
func (c TextCNN) Forward(x Tensor, lengths []int) Tensor {
	time, kept := x.Size(1), make([]float32, len(lengths)*x.Size(1))
	for i := range kept {
		if i%time < lengths[i/time] {
			kept[i] = 1
		}
	}
	mask := x.Worker().Floats(kept, len(lengths), time, 1).To(x.DType())
	return x.Worker().Only(func() Tensor {
		padded := x.Mul(mask).Extend(1, len(c.filters)-1)
		var window, responses []Tensor
		for offset, filter := range c.filters {
			window = append(window, padded.Narrow(1, offset, time))
			responses = append(responses, filter.Forward(libtorch.Cat(2, window...)))
		}
		return c.output.Forward(c.drop.Forward(libtorch.Cat(2, responses...).Relu().Mul(mask).MaxOver(1)))
	})
}
