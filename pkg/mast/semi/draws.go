package semi

import (
	"math/rand/v2"
	"slices"
)

// draws is the endless sequence of routes for a seed.
type draws struct {
	bounds []float64 // running totals of the weights
	seed   uint64
	random *rand.Rand
	next   int
	turns  []int // how often each route was drawn before next
}

func newDraws(weights []float64, seed uint64) *draws {
	d := &draws{bounds: slices.Clone(weights), seed: seed}
	for i := 1; i < len(weights); i++ {
		d.bounds[i] += d.bounds[i-1]
	}
	return d
}

// at is a batch's route, and the number of that route's earlier batches. It is quick for rising indices.
func (d *draws) at(index int) (route, turn int) {
	if d.random == nil || index < d.next {
		d.random, d.next, d.turns = rand.New(rand.NewPCG(d.seed, d.seed)), 0, make([]int, len(d.bounds))
	}
	for ; d.next <= index; d.next++ {
		route, _ = slices.BinarySearch(d.bounds, d.random.Float64()*d.bounds[len(d.bounds)-1])
		d.turns[route]++
	}
	return route, d.turns[route] - 1
}
