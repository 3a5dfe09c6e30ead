package train

import (
	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/nn"
)

// group is a Group at work. Its tensors keep their addresses from step to step.
type group struct {
	Group
	settings  config.Train
	optimizer nn.Optimizer
	flat      Tensor   // every gradient, so that their norm is one operator
	gradients []Tensor // views of flat
	count     int      // what the gradients sum over so far
	rate      Tensor
	lossTotal Tensor // since the last report
	skipped   Tensor // updates left out because a gradient was not finite
}

func newGroup(w *libtorch.Worker, spec Group, settings config.Train) *group {
	g := &group{Group: spec, settings: settings}
	if settings.Optimizer == "sgd" {
		g.optimizer = nn.NewSGD(g.Params, settings.Momentum, settings.WeightDecay)
	} else {
		g.optimizer = nn.NewAdamW(g.Params, settings.Momentum, settings.WeightDecay)
	}
	values, total := nn.Values(g.Params), 0
	for _, value := range values {
		total += aligned(value.Len())
	}
	g.flat, total = w.Zeros(values[0].DType(), total), 0
	for _, value := range values {
		g.gradients = append(g.gradients, g.flat.Narrow(0, total, value.Len()).Reshape(value.Shape()...))
		total += aligned(value.Len())
	}
	g.rate, g.skipped, g.lossTotal = w.Zeros(libtorch.Float32), w.Zeros(libtorch.Float32), w.Zeros(libtorch.Float64)
	return g
}

// aligned rounds a length up to whole cache lines, which the fused kernels read fastest.
func aligned(length int) int { return (length + 15) &^ 15 }

// add takes in one batch's gradients, of which some may be undefined.
func (g *group) add(loss Tensor, gradients []Tensor) {
	var targets, sources []Tensor
	for i, gradient := range gradients {
		if gradient.Defined() {
			targets, sources = append(targets, g.gradients[i]), append(sources, gradient)
		} else if g.count == 0 {
			g.gradients[i].Fill(0)
		}
	}
	if len(targets) > 0 && g.count == 0 {
		libtorch.AssignAll(targets, sources)
	} else if len(targets) > 0 {
		libtorch.AccumulateAll(targets, sources)
	}
	g.lossTotal.Accumulate(loss)
}

// update averages and clips the gradients, with one divisor, and steps the optimizer.
func (g *group) update(rateFactor float64) {
	if g.count == 0 {
		return
	}
	norm := g.flat.Norm().To(libtorch.Float32)
	perClip := 0.0
	if g.settings.Clip > 0 {
		perClip = 1 / g.settings.Clip
	}
	skip := norm.NotFinite().To(libtorch.Float32)
	g.skipped.Accumulate(skip)
	g.rate.Fill(g.settings.LearningRate * rateFactor)
	g.optimizer.Step(nn.Update{Gradients: g.gradients, Rate: g.rate, Divisor: norm.Scale(perClip).AtLeast(float64(g.count)), Skip: skip})
	g.count = 0
}
