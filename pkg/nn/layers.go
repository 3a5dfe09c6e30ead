package nn

import (
	"math"

	"restyle/libtorch"
)

// Linear is x·Wᵀ + b.
type Linear struct{ Weight, Bias *Param }

// NewLinear makes a layer with a bias, initialised as PyTorch's is.
func NewLinear(p Path, in, out int) Linear {
	layer := NewProjection(p, in, out)
	layer.Bias = p.Add("bias", uniform(p, in, out))
	return layer
}

// NewProjection makes a Linear with no bias.
func NewProjection(p Path, in, out int) Linear {
	return Linear{Weight: p.Add("weight", uniform(p, in, out, in))}
}

// Forward maps x [..., in] to [..., out].
func (l Linear) Forward(x Tensor) Tensor { return l.Weight.Linear(x, l.Bias) }

// LogProbability is that of each row's class under the layer's logits, for x [rows, in].
func (l Linear) LogProbability(x, classes Tensor) Tensor {
	var bias Tensor
	if l.Bias != nil {
		bias = l.Bias.Cast()
	}
	return LinearLogProbability(x, l.Weight.Cast(), bias, classes)
}

func uniform(p Path, fanIn int, shape ...int) Tensor {
	bound := 1 / math.Sqrt(float64(fanIn))
	return p.Worker().Uniform(-bound, bound, shape...)
}

// Embedding is a table of vectors.
type Embedding struct{ Weight *Param }

// NewEmbedding makes a table with normally distributed entries.
func NewEmbedding(p Path, rows, width int, deviation float64) Embedding {
	return Embedding{p.Add("weight", p.Worker().Normal(deviation, rows, width))}
}

// NewNamedEmbedding makes a table with one row for each name.
func NewNamedEmbedding(p Path, names []string, width int, deviation float64) Embedding {
	e := NewEmbedding(p, len(names), width, deviation)
	e.Weight.RowNames = names
	return e
}

// Forward maps ids [...] to [..., width].
func (e Embedding) Forward(ids Tensor) Tensor {
	return e.Weight.Tensor().Rows(ids).To(ids.Worker().Mode().Compute)
}

// LayerNorm standardises the last axis.
type LayerNorm struct{ weight, bias *Param }

// NewLayerNorm makes a layer that starts as plain standardisation.
func NewLayerNorm(p Path, width int) LayerNorm {
	w := p.Worker()
	return LayerNorm{p.Add("weight", w.Full(1, libtorch.Float32, width)), p.Add("bias", w.Zeros(libtorch.Float32, width))}
}

// Forward maps x [..., width] to the same shape.
func (l LayerNorm) Forward(x Tensor) Tensor { return x.LayerNorm(l.weight.Cast(), l.bias.Cast()) }

// Dropout is the share of units to drop while the worker's mode asks for it.
type Dropout float64

// Forward zeroes random elements of x, and scales the rest to keep the mean.
func (d Dropout) Forward(x Tensor) Tensor {
	w := x.Worker()
	if d == 0 || !w.Mode().Dropout {
		return x
	}
	return x.Mul(w.DropoutMask(1-float64(d), x.DType(), x.Shape()...))
}

// FeedForward is a residual block that widens, rectifies and narrows.
type FeedForward struct {
	norm    LayerNorm
	in, out Linear
	drop    Dropout
}

// NewFeedForward makes a block.
func NewFeedForward(p Path, width, inner int, drop Dropout) FeedForward {
	return FeedForward{NewLayerNorm(p.Sub("norm"), width), NewLinear(p.Sub("expand"), width, inner), NewLinear(p.Sub("reduce"), inner, width), drop}
}

// Forward maps x [..., width] to the same shape.
func (f FeedForward) Forward(x Tensor) Tensor {
	h := f.in.Forward(f.norm.Forward(x)).Relu()
	return x.Add(f.drop.Forward(f.out.Forward(h)))
}

// Attend reads states [batch, source, width] for queries [batch, positions, width], by scaled dot products. The bias
// [batch, 1, source] hides padding.
func Attend(queries, states, bias Tensor) Tensor {
	return bias.AddScaled(libtorch.TimesTranspose(queries, states), 1/math.Sqrt(float64(queries.Size(2)))).Softmax().MatMul(states)
}
