// Package model says what the pipeline needs of a sequence-to-sequence model. Each model is a package below it.
package model

import (
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/corpus"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Input is a sentence, and the direction in which to rewrite it.
type Input struct {
	corpus.Direction
	Source []text.Token
}

// Pair is an input with its rewrite.
type Pair struct {
	Input
	Target []text.Token
}

// NewPair tokenises a pair of texts.
func NewPair(direction corpus.Direction, source, target string) Pair {
	return Pair{Input{direction, slices.Clone(text.Tokenize(source))}, slices.Clone(text.Tokenize(target))}
}

// NewPairs tokenises the rows that have a reference.
func NewPairs(direction corpus.Direction, rows []corpus.Row) (pairs []Pair) {
	for _, row := range rows {
		if len(row.References) > 0 {
			pairs = append(pairs, NewPair(direction, row.Source, row.References[0]))
		}
	}
	return pairs
}

// Length is the number of positions that the pair takes in a batch, with the End of its longer side.
func (p Pair) Length() int { return max(len(p.Source), len(p.Target)) + 1 }

// Reversed is the pair in the other direction.
func (p Pair) Reversed() Pair { return Pair{Input{p.Reverse(), p.Target}, p.Source} }

// Model is a Writer that learns from pairs.
type Model interface {
	Writer
	// Prepare lays out a batch. It touches no tensor, so it may run on any goroutine.
	Prepare(pairs []Pair, layout Layout) Batch
	// Encoder lists the parameters that only read the source.
	Encoder() []*nn.Param
}

// Writer rewrites sentences: a model, or a mixture of them.
type Writer interface {
	Params() *nn.Params
	// Output is the vocabulary that all its lexicons share.
	Output() *text.Vocabulary[text.Token]
	// Start encodes the inputs for a search, and says what the numbers of each one's tokens mean.
	// A model that knows its place in the source takes deletionPenalty off a token's log-probability for each
	// source word that the token would skip.
	Start(inputs []Input, deletionPenalty float64) (search.State, []text.Lexicon)
	// Copies reports whether the model can write its source's own words. Such a model also reads any token
	// that is added to a lexicon later.
	Copies() bool
	// MustCopy reports whether the model has no business changing a source token, such as one that it has never seen.
	MustCopy(token text.Token) bool
}

// Speller is a Writer that reads words, but writes pieces of them. Its Output and its lexicons hold pieces.
type Speller interface {
	// Spell gives pieces that Detokenize joins into the same text as the words.
	Spell(words []text.Token) []text.Token
}

// Reader is a model that knew the language before it was trained.
type Reader interface {
	// Vectors gives what its pretrained encoder makes of each sentence.
	Vectors(sentences [][]text.Token) [][]float64
}

// Gap stands in a Reader's source for any words, or none. No text that is read holds its character.
var Gap = text.Token{Text: "\x00"}

// MostPieces is the most that a Speller reads of a sentence.
const MostPieces = 1024

// BackTranslated ends the name of a source's style if a reverse model wrote it.
const BackTranslated = "\nback-translated"

// Batch is pairs laid out for one model.
type Batch interface {
	// LogLikelihoods is log p(target, End | input) for each pair, [pairs]. It runs on the worker.
	LogLikelihoods() libtorch.Tensor
	// Arrays names the batch's flat arrays, so that the model's PyTorch twin can be checked on the same ones.
	Arrays() map[string]any
}

// Layout says how to lay a batch out.
type Layout struct {
	Noise    *rand.Rand // for training; nil for none
	Length   int        // pad sources and targets to at least this, so that few shapes occur
	Progress float64    // the share of training that is done, for losses whose weights follow a schedule
}

// Lengths gives the padded lengths of a batch's sources and targets, each with its End.
func (l Layout) Lengths(pairs []Pair) (source, target int) {
	for _, pair := range pairs {
		source, target = max(source, len(pair.Source)+1), max(target, len(pair.Target)+1)
	}
	return max(source, l.Length), max(target, l.Length)
}

// Inputs lists the pairs' inputs.
func Inputs(pairs []Pair) []Input {
	inputs := make([]Input, len(pairs))
	for i, pair := range pairs {
		inputs[i] = pair.Input
	}
	return inputs
}

// Reversed lists the pairs in the other direction.
func Reversed(pairs []Pair) []Pair {
	reversed := make([]Pair, len(pairs))
	for i, pair := range pairs {
		reversed[i] = pair.Reversed()
	}
	return reversed
}

// Lengths lists the pairs' lengths, rounded up to those that batches are padded to.
func Lengths(pairs []Pair) []int {
	lengths := make([]int, len(pairs))
	for i, pair := range pairs {
		lengths[i] = libtorch.Bucket(pair.Length())
	}
	return lengths
}

// Unpaired makes pairs with no targets, so that a search can lay inputs out as training does.
func Unpaired(inputs []Input) []Pair {
	pairs := make([]Pair, len(inputs))
	for i, input := range inputs {
		pairs[i].Input = input
	}
	return pairs
}

// Ended is the tokens followed by End.
func Ended(tokens []text.Token) []text.Token { return append(slices.Clip(tokens), text.End) }

// Impossible is a logit that softmax turns to zero. Unlike minus infinity it is safe in derivatives.
const Impossible = -1e4

// PaddingBias is [sentences, 1, length], to add to attention scores: zero on tokens, Impossible on padding.
func PaddingBias(w *libtorch.Worker, lengths []int, length int) libtorch.Tensor {
	bias := make([]float32, len(lengths)*length)
	for i := range bias {
		if i%length >= lengths[i/length] {
			bias[i] = Impossible
		}
	}
	return w.Floats(bias, len(lengths), 1, length).To(w.Mode().Compute)
}
