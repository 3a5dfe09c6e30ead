package mat

import (
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Objective trains the controller, and nothing else, to make the targets likely. It validates on dev, if there
// is any, by the log-likelihood of a token. A batch is the numbers of its pairs.
func (m *Mixture) Objective(pairs, dev []model.Pair, feed Feed, settings config.Train, seed uint64) train.Objective[[]int] {
	traced := func(batch []int) []*trace { return m.trace(train.Pick(pairs, batch), feed, 0) }
	tracedDev := func() []*trace { return m.trace(dev, feed, 0) }
	if feed == Gold { // the agents run once, and the controller then trains without them
		all, allDev := m.trace(pairs, feed, 0), tracedDev()
		traced, tracedDev = func(batch []int) []*trace { return train.Pick(all, batch) }, func() []*trace { return allDev }
	}
	objective := train.Objective[[]int]{
		Groups: []train.Group{{Name: "controller", Params: m.Params().All()}},
		Batch:  train.NewBatches(model.Lengths(pairs), 0, settings.BatchSentences, seed).At,
		Loss:   func(batch []int) train.Loss { return m.loss(traced(batch)) },
	}
	if len(dev) > 0 {
		objective.Validate = func() float64 {
			loss := m.loss(tracedDev())
			return -loss.Sums[0].Item() / float64(loss.Count)
		}
	}
	return objective
}

// loss is line 12 of algorithm 1, -Σ log p(y), with the traces' p_j and the controller's weights as they are now.
func (m *Mixture) loss(traces []*trace) train.Loss {
	read, count := make([][]text.Token, len(traces)), 0
	for i, tr := range traces {
		read[i], count = tr.read, count+len(tr.read)
	}
	grid := model.NewGrid(read, m.controller.Vocabulary)
	// On padding every member's probability is one, and so is the mixture's.
	probabilities := slices.Repeat([]float32{1}, len(grid.IDs)*len(m.members))
	for i, tr := range traces {
		copy(probabilities[i*grid.Length*len(m.members):], tr.probabilities)
	}
	weights := m.controller.forward(inputsOf(traces), grid).Exp()
	mixed := weights.Mul(m.worker().Floats(probabilities, weights.Shape()...)).SumOver(2)
	return train.Loss{Sums: []Tensor{mixed.Shift(nn.Tiny).Log().Sum().Neg()}, Count: count}
}
