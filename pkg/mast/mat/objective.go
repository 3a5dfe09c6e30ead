package mat

import (
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Method is a way to train a controller.
type Method struct {
	Feed    Feed
	Listens bool    // see Controller
	Floor   float64 // added to each word's probability in the loss
}

// Methods are named as the setting mat.method names them. Under plain likelihood a controller leans on neighbours
// to cover words that its own agent finds all but impossible, which no search would write, and their pull towards
// copying then costs BLEU. A floor makes it ignore such words.
var Methods = map[string]Method{"paper": {Feed: Greedy, Floor: nn.Tiny}, "reserved": {Feed: Gold, Listens: true, Floor: 0.02}}

// Objective trains the controller, and nothing else, to make the targets likely. It validates on dev, if there
// is any, by the log-likelihood of a token. A batch is the numbers of its pairs.
func (m *Mixture) Objective(pairs, dev []model.Pair, method Method, settings config.Train, seed uint64) train.Objective[[]int] {
	feed := method.Feed
	traced := func(batch []int) []*trace { return m.trace(list.Pick(pairs, batch), feed, 0) }
	tracedDev := func() []*trace { return m.trace(dev, feed, 0) }
	if feed == Gold { // the agents run once, and the controller then trains without them
		all, allDev := m.trace(pairs, feed, 0), tracedDev()
		traced, tracedDev = func(batch []int) []*trace { return list.Pick(all, batch) }, func() []*trace { return allDev }
	}
	batches := train.NewBatches(model.Lengths(pairs), 0, settings.BatchSentences, seed)
	objective := train.Objective[[]int]{
		Groups:     []train.Group{{Name: "controller", Params: m.Params().All()}},
		Batch:      func(index int, part train.Part) []int { return part.Of(batches.At(index)) },
		Loss:       func(batch []int) train.Loss { return m.loss(traced(batch), method.Floor) },
		Repeatable: feed == Gold,
	}
	if len(dev) > 0 {
		objective.Validate = func() float64 {
			loss := m.loss(tracedDev(), method.Floor)
			return -loss.Sums[0].Item() / float64(loss.Count)
		}
	}
	return objective
}

// loss is line 12 of algorithm 1, -Σ log p(y), with the traces' p_j and the controller's weights as they are now.
func (m *Mixture) loss(traces []*trace, floor float64) train.Loss {
	read, count := make([][]text.Token, len(traces)), 0
	for i, tr := range traces {
		read[i], count = tr.read, count+len(tr.read)
	}
	grid := model.NewGrid(read, m.controller.Vocabulary)
	// On padding every member's probability is one, and so is the mixture's.
	probabilities := slices.Repeat([]float32{1}, len(grid.IDs)*len(m.members))
	opinions := make([]float32, len(probabilities)*opinionSize)
	for i, tr := range traces {
		copy(probabilities[i*grid.Length*len(m.members):], tr.probabilities)
		copy(opinions[i*grid.Length*len(m.members)*opinionSize:], tr.opinions)
	}
	weights := m.controller.logWeights(m.controller.forward(inputsOf(traces), grid), opinions).Exp()
	mixed := weights.Mul(m.worker().Floats(probabilities, weights.Shape()...)).SumOver(2)
	return train.Loss{Sums: []Tensor{mixed.Shift(floor).Scale(1 / (1 + floor)).Log().Sum().Neg()}, Count: count}
}
