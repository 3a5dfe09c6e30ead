package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
)

// extendSamples draws one token for each of a sentence's NBest samples.
func (o Options) extendSamples(state State, active []*sentence, read [][]*path) {
	logProbabilities := step(state, active, read)
	w := logProbabilities.Worker()
	var rows []int
	var draws []float64
	first := 0
	for _, s := range active {
		for sample := range o.NBest {
			row := sample % len(s.live) // at the first step the samples share one row
			rows = append(rows, first+row)
			// A draw depends on the sentence, the sample and the position, and not on the batch.
			draws = append(draws, 1-rand.New(rand.NewPCG(s.Seed, uint64(sample)<<32|uint64(s.live[row].length))).Float64())
		}
		first += len(s.live)
	}
	logProbabilities = logProbabilities.IndexSelect(0, w.Ints(rows))
	drawn := o.draw(logProbabilities, w.Doubles(draws, len(rows), 1))
	values, tokens := libtorch.ReadTogether(logProbabilities.Gather(1, drawn), drawn)
	for i, s := range active {
		next := make([]*path, o.NBest)
		for sample := range next {
			at := i*o.NBest + sample
			p := s.live[sample%len(s.live)].then(tokens[at], values[at], rows[at])
			if !p.dead() && (p.token == End || p.length >= s.Limit) {
				s.outputs = append(s.outputs, o.finish(p))
				p.logProbability = math.Inf(-1)
			}
			next[sample] = p
		}
		if s.live = next; !slices.ContainsFunc(next, func(p *path) bool { return !p.dead() }) {
			s.live = nil
			rankOutputs(s.outputs)
		}
	}
}

// draw inverts each row's distribution at a uniform number [rows, 1] from (0, 1], giving tokens [rows, 1].
func (o Options) draw(logProbabilities, uniform Tensor) Tensor {
	if o.TopK > 0 && o.TopK < logProbabilities.Size(1) {
		least := logProbabilities.Worker().Call("topk", logProbabilities, o.TopK)[0].Narrow(1, o.TopK-1, 1)
		logProbabilities = logProbabilities.MaskedFill(logProbabilities.Less(least), math.Inf(-1))
	}
	if o.Temperature > 0 {
		logProbabilities = logProbabilities.Scale(1 / o.Temperature)
	}
	cumulative := logProbabilities.Softmax().To(libtorch.Float64).CumSum(1)
	total := cumulative.Narrow(1, cumulative.Size(1)-1, 1)
	return cumulative.Less(uniform.Mul(total)).SumOver(1).Unsqueeze(1)
}
