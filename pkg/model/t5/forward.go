package t5

import (
	"math"

	"restyle/libtorch"
	"restyle/pkg/model"
	"restyle/pkg/nn"
)

// attention maps a layer's normalised input [rows, width] to what its heads read, [rows, heads·headWidth].
type attention func(layer int, b *block, x Tensor) Tensor

// run maps ids to the stack's outputs, [rows, width]. The encoder has no cross attention. The sum that runs
// through the blocks stays in float32, because T5's grows too large for bfloat16 to add to.
func (m *Model) run(s stack, ids []int, self, cross attention) (x Tensor) {
	w := m.worker()
	w.Scope(func() {
		x = m.drop.Forward(m.value(m.embedding).Rows(w.Ints(ids))).To(wide(w))
		add := func(out projection, h Tensor) { x = x.Add(m.drop.Forward(out.each(h)[0])) }
		for layer := range s.blocks {
			b := &s.blocks[layer]
			add(b.selfOut, self(layer, b, m.norm(x, b.selfNorm)))
			if cross != nil {
				add(b.crossOut, cross(layer, b, m.norm(x, b.crossNorm)))
			}
			add(b.reduce, m.drop.Forward(activate(b.expand.each(m.norm(x, b.feedNorm)))))
			w.Sweep(x)
		}
		x = m.drop.Forward(m.norm(x, s.norm)).Escape()
	})
	return x
}

func wide(w *libtorch.Worker) libtorch.DType {
	if w.Mode().Compute == libtorch.Float64 {
		return libtorch.Float64
	}
	return libtorch.Float32
}

func (m *Model) norm(x Tensor, gain weight) Tensor {
	return x.RMSNorm(m.value(gain).To(x.DType()), m.Epsilon).To(m.worker().Mode().Compute)
}

func activate(expanded []Tensor) Tensor {
	if len(expanded) == 1 {
		return expanded[0].Relu()
	}
	return expanded[0].TanhGELU().Mul(expanded[1])
}

// logits maps the decoder's outputs [rows, width] to [rows, vocabulary].
func (m *Model) logits(x Tensor) Tensor {
	if m.ScalesOutputs == nil && m.Tied || m.ScalesOutputs != nil && *m.ScalesOutputs {
		x = x.Scale(1 / math.Sqrt(float64(m.Width)))
	}
	return m.head.each(x)[0]
}

// packHead lays the largest matrix out before any other, which can then reuse the memory that this takes.
func (m *Model) packHead() {
	if m.head.weights[0].own == nil {
		m.base.Constant(m.head.names...)
	}
}

// bucket classes a distance back from a query: exactly if it is short, and else by its logarithm.
func (m *Model) bucket(distance, buckets int) int {
	exact := buckets / 2
	if distance < exact {
		return distance
	}
	const rounding = 1e-9 // a distance on a boundary belongs above it
	share := math.Log(float64(distance)/float64(exact)) / math.Log(float64(m.MostDistance)/float64(exact))
	return min(buckets-1, exact+int(share*float64(buckets-exact)+rounding))
}

// positionBias looks buckets up, as [heads, len(buckets)]. The one after the last hides its key.
func (m *Model) positionBias(s stack, buckets []int) Tensor {
	w, table := m.worker(), m.value(s.positions).T()
	table = libtorch.Cat(1, table, w.Full(model.Impossible, table.DType(), m.Heads, 1))
	return table.IndexSelect(1, w.Ints(buckets)).To(w.Mode().Compute)
}

// selfAttention is that of a stack over whole sentences. The decoder's looks only back.
func (m *Model) selfAttention(s stack, g grid, causal bool) attention {
	buckets := make([]int, g.length*g.length)
	for at := range buckets {
		switch distance := at/g.length - at%g.length; {
		case causal && distance < 0:
			buckets[at] = m.Buckets
		case causal:
			buckets[at] = m.bucket(distance, m.Buckets)
		case distance < 0:
			buckets[at] = m.Buckets/2 + m.bucket(-distance, m.Buckets/2)
		default:
			buckets[at] = m.bucket(distance, m.Buckets/2)
		}
	}
	bias := m.positionBias(s, buckets).Reshape(1, m.Heads, g.length, g.length)
	if !causal {
		bias = bias.Add(g.padding)
	}
	return func(_ int, b *block, x Tensor) Tensor {
		qkv := b.self.each(x)
		return m.attend(g, g, qkv[0], qkv[1], qkv[2], bias)
	}
}

// attend takes and gives packed rows. T5 does not scale its scores.
func (m *Model) attend(queries, keys grid, q, k, v, bias Tensor) Tensor {
	weights := queries.spread(q).MatMul(keys.spread(k).T()).Add(bias).Softmax()
	return queries.gather(m.drop.Forward(weights).MatMul(keys.spread(v)))
}

func (m *Model) encode(source packing) Tensor {
	return m.run(m.encoder, source.ids, m.selfAttention(m.encoder, m.newGrid(source), false), nil)
}

// decode maps the packed targets, each read from the start, to the decoder's outputs.
func (b *batch) decode() Tensor {
	sources, targets := b.newGrid(b.sources), b.newGrid(b.targets)
	memory := b.encode(b.distinct)
	return b.run(b.decoder, b.targets.ids, b.selfAttention(b.decoder, targets, true), func(_ int, block *block, x Tensor) Tensor {
		kv := block.memory.each(memory)
		return b.attend(targets, sources, block.query.each(x)[0], kv[0], kv[1], sources.padding)
	})
}

// LogLikelihoods implements model.Batch.
func (b *batch) LogLikelihoods() Tensor {
	w := b.worker()
	var rows, owners []int
	for owner, own := range b.targets.rows {
		for _, row := range own {
			rows, owners = append(rows, row), append(owners, owner)
		}
	}
	pieces := b.logProbabilities(b.decode(), w.Ints(b.written)).IndexSelect(0, w.Ints(rows))
	return w.Zeros(pieces.DType(), len(b.targets.rows)).ScatterAdd(0, w.Ints(owners), pieces)
}

// logProbabilities is that of one id for each row of x. Where it can, it takes a few rows at a time and differentiates
// each lot at once, so that the logits, which would be most of a step's memory, are never all held.
func (m *Model) logProbabilities(x, ids Tensor) Tensor {
	const lot = 256
	w := m.worker()
	mode := w.Mode()
	if mode.SecondOrder || mode.Grad && (m.head.weights[0].own != nil || w.Device().IsCUDA()) {
		return nn.LogProbability(m.logits(x), ids)
	}
	var picked, slopes []Tensor
	for first := 0; first < x.Size(0); first += lot {
		w.Scope(func() {
			rows := min(lot, x.Size(0)-first)
			part := x.Narrow(0, first, rows).Leaf()
			own := nn.LogProbability(m.logits(part), ids.Narrow(0, first, rows))
			if picked = append(picked, own.Detach().Escape()); mode.Grad {
				slopes = append(slopes, libtorch.Grad(own.Sum(), []Tensor{part}, libtorch.FreeGraph)[0].Escape())
			}
		})
	}
	if !mode.Grad {
		return libtorch.Cat(0, picked...)
	}
	return slopeRule.Attach(libtorch.Cat(0, picked...), []Tensor{x}, []Tensor{libtorch.Cat(0, slopes...)})
}

var slopeRule = libtorch.NewRule(func(upstream Tensor, saved []Tensor) []Tensor {
	return []Tensor{saved[0].Mul(upstream.Unsqueeze(1).To(saved[0].DType()))}
})
