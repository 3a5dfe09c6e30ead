// Package search finds a model's best outputs, or samples them. It knows models only through State.
package search

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/list"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// The tokens that every model numbers alike.
const (
	Unknown = iota // never written
	Start          // read first, and never written
	End
)

// State is a model partway through writing a batch of sentences. It starts with one row for each sentence.
type State interface {
	// Step reads tokens[row], the same number in every row, and returns the log-probabilities
	// [rows, tokens, lexicon] of what follows each.
	Step(tokens [][]int) Tensor
	// Reorder makes row i continue the old row rows[i]. Each run of width rows belongs to one sentence;
	// a sentence with no rows has left.
	Reorder(rows []int, width int)
	// Rewind forgets the last counts[row] tokens of the latest Step.
	Rewind(counts []int)
	// Tensors lists what the state holds, so that all else can be freed.
	Tensors() []Tensor
}

// Frame is a recurrent decoder's state between two tokens. N is what it notes about a row on the host.
type Frame[N any] struct {
	Sentences []int    // those still in the batch, by their number at the start
	Memory    []Tensor // each [sentences, ...]
	Carry     []Tensor // each [rows, ...]
	Notes     []N      // one for each row; never changed in place
}

// Width is the number of rows that each sentence has.
func (f Frame[N]) Width() int { return len(f.Notes) / len(f.Sentences) }

// Advance reads one token in each row. It returns log-probabilities [rows, lexicon], and the next frame's
// carry and notes.
type Advance[N any] func(frame Frame[N], tokens []int) (Tensor, []Tensor, []N)

// Read is Advance for tokens[row], the same number in every row. It returns log-probabilities [rows, tokens, lexicon],
// and the frame after each token.
type Read[N any] func(frame Frame[N], tokens [][]int) (Tensor, []Frame[N])

// NewRecurrent makes a State of a decoder that reads one token at a time. The first frame's Sentences are filled in.
func NewRecurrent[N any](first Frame[N], advance Advance[N]) State {
	return NewReading(first, func(frame Frame[N], tokens [][]int) (Tensor, []Frame[N]) {
		results, frames, column := make([]Tensor, len(tokens[0])), make([]Frame[N], len(tokens[0])), make([]int, len(tokens))
		for t := range results {
			for row := range tokens {
				column[row] = tokens[row][t]
			}
			results[t], frame.Carry, frame.Notes = advance(frame, column)
			frames[t] = frame
		}
		return Positions(results), frames
	})
}

// NewReading is NewRecurrent for a decoder that reads several tokens at once.
func NewReading[N any](first Frame[N], read Read[N]) State {
	first.Sentences = count(len(first.Notes))
	return &recurrent[N]{[]Frame[N]{first}, read}
}

// Positions joins a tensor [rows, ...] for each token of a Step into [rows, tokens, ...]. One alone is not copied.
func Positions(tensors []Tensor) Tensor {
	if len(tensors) == 1 {
		return tensors[0].Unsqueeze(1)
	}
	return libtorch.Stack(1, tensors...)
}

type recurrent[N any] struct {
	frames []Frame[N] // before the latest Step, and after each of its tokens
	read   Read[N]
}

func (r *recurrent[N]) current() Frame[N] { return r.frames[len(r.frames)-1] }

func (r *recurrent[N]) Step(tokens [][]int) Tensor {
	logProbabilities, after := r.read(r.current(), tokens)
	r.frames = append([]Frame[N]{r.current()}, after...)
	return logProbabilities
}

func (r *recurrent[N]) Reorder(rows []int, width int) {
	old := r.current()
	var staying []int
	for i := 0; i < len(rows); i += width {
		staying = append(staying, rows[i]/old.Width())
	}
	r.frames = append(r.frames[:0], Frame[N]{
		Sentences: list.Pick(old.Sentences, staying),
		Memory:    pickRows(old.Memory, staying),
		Carry:     pickRows(old.Carry, rows),
		Notes:     list.Pick(old.Notes, rows),
	})
}

func (r *recurrent[N]) Rewind(counts []int) {
	if !slices.ContainsFunc(counts, func(count int) bool { return count != counts[0] }) {
		r.frames = r.frames[:len(r.frames)-counts[0]]
		return
	}
	all := r.current() // with the rows of every frame, one frame after another
	all.Carry, all.Notes = slices.Clone(all.Carry), nil
	for i := range all.Carry {
		var carries []Tensor
		for _, frame := range r.frames {
			carries = append(carries, frame.Carry[i])
		}
		all.Carry[i] = libtorch.Cat(0, carries...)
	}
	for _, frame := range r.frames {
		all.Notes = append(all.Notes, frame.Notes...)
	}
	rows := make([]int, len(counts))
	for row, count := range counts {
		rows[row] = (len(r.frames)-1-count)*len(counts) + row
	}
	all.Carry, all.Notes = pickRows(all.Carry, rows), list.Pick(all.Notes, rows)
	r.frames = append(r.frames[:0], all)
}

func (r *recurrent[N]) Tensors() []Tensor {
	tensors := slices.Clone(r.current().Memory)
	for _, frame := range r.frames {
		tensors = append(tensors, frame.Carry...)
	}
	return tensors
}

func count(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func pickRows(tensors []Tensor, rows []int) []Tensor {
	if len(tensors) == 0 || slices.Equal(rows, count(tensors[0].Size(0))) {
		return tensors
	}
	index := tensors[0].Worker().Ints(rows)
	picked := make([]Tensor, len(tensors))
	for i, t := range tensors {
		picked[i] = t.IndexSelect(0, index)
	}
	return picked
}
