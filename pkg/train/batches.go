package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Batches deals examples into batches of like length, afresh for each epoch. It is not safe for concurrent use.
type Batches struct {
	lengths []int
	ends    []int // where each batch ends among the examples sorted by length
	seed    uint64
	epoch   int
	batches [][]int
}

// NewBatches limits a batch to maxTokens, padding included, and to maxSentences. Zero is no limit.
func NewBatches(lengths []int, maxTokens, maxSentences int, seed uint64) *Batches {
	b := &Batches{lengths: lengths, seed: seed, epoch: -1}
	start := 0
	for i, length := range slices.Sorted(slices.Values(lengths)) {
		if rows := i - start + 1; rows > 1 && (maxTokens > 0 && rows*length > maxTokens || maxSentences > 0 && rows > maxSentences) {
			b.ends, start = append(b.ends, i), i
		}
	}
	b.ends = append(b.ends, len(lengths))
	return b
}

// PerEpoch is the number of batches in one pass over the data.
func (b *Batches) PerEpoch() int { return len(b.ends) }

// At lists the examples of a batch. Indices run on from one epoch to the next.
func (b *Batches) At(index int) []int {
	if epoch := index / b.PerEpoch(); epoch != b.epoch {
		random := rand.New(rand.NewPCG(b.seed, ^uint64(epoch)))
		order := random.Perm(len(b.lengths))
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(b.lengths[i], b.lengths[j]) })
		b.epoch, b.batches = epoch, make([][]int, len(b.ends))
		start := 0
		for i, place := range random.Perm(len(b.ends)) {
			b.batches[place], start = order[start:b.ends[i]], b.ends[i]
		}
	}
	return b.batches[index%b.PerEpoch()]
}

// Part is a share of a batch, for a device on which the whole does not fit. The zero value is the whole.
type Part struct {
	index, of int
	examples  *int // told how many the whole has
}

// Of is the part's share of a batch's examples.
func (p Part) Of(examples []int) []int {
	if p.examples == nil {
		return examples
	}
	*p.examples = min(*p.examples, len(examples))
	parts := min(p.of, len(examples))
	return examples[p.index*len(examples)/parts : (p.index+1)*len(examples)/parts]
}

// divided is a batch in parts.
type divided[B any] struct {
	parts     []B
	divisible bool // into more
}

// inParts makes each batch in that many parts, or in one for each example if it has fewer.
func inParts[B any](batch func(int, Part) B, parts int) func(index int) divided[B] {
	return func(index int) divided[B] {
		examples := math.MaxInt
		d := divided[B]{parts: []B{batch(index, Part{0, parts, &examples})}}
		if examples == math.MaxInt { // the objective takes no parts
			return d
		}
		if examples > 0 && examples < parts { // or an episode's larger batches would be cut into parts that are never made
			return inParts(batch, examples)(index)
		}
		for part := 1; part < parts && examples > 0; part++ {
			d.parts = append(d.parts, batch(index, Part{part, parts, &examples}))
		}
		d.divisible = examples > parts
		return d
	}
}

// Noise gives the random numbers for preparing a batch.
func Noise(seed uint64, index int) *rand.Rand { return rand.New(rand.NewPCG(^seed, uint64(index))) }

// prepareAhead makes batches on another goroutine, in order from first, until stop is called.
func prepareAhead[B any](prepare func(index int) B, first int) (next func() B, stop func()) {
	const ahead = 2
	ready, stopped := make(chan B, ahead), make(chan struct{})
	var failure any
	go func() {
		defer close(ready)
		defer func() { failure = recover() }() // raised again on the worker, which recovers it
		for index := first; ; index++ {
			select {
			case ready <- prepare(index):
			case <-stopped:
				return
			}
		}
	}()
	next = func() B {
		batch, ok := <-ready
		if !ok {
			panic(failure)
		}
		return batch
	}
	return next, func() {
		close(stopped)
		for range ready { // waits for the goroutine to end
		}
	}
}
