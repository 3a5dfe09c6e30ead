// Package classify tells two styles apart, with any network that reads word vectors.
package classify

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Network maps word vectors [sentences, time, width], of the given lengths, to logits [sentences, 2].
type Network func(words libtorch.Tensor, lengths []int) libtorch.Tensor

// Classifier is word vectors and a network.
type Classifier struct {
	vocabulary *text.Vocabulary[text.Token]
	params     *nn.Params
	word       nn.Embedding
	network    Network
}

// New makes an untrained classifier that knows the words which recur in the sentences. deviation is that of their vectors.
func New(w *libtorch.Worker, sentences text.Styles, width int, deviation float64, build func(nn.Path) Network) *Classifier {
	c := &Classifier{vocabulary: model.RecurringTokens(slices.Concat(sentences[:]...)), params: nn.NewParams(w)}
	c.word = nn.NewEmbedding(c.params.Root().Sub("word"), c.vocabulary.Len(), width, deviation)
	c.network = build(c.params.Root())
	return c
}

// Params holds the weights.
func (c *Classifier) Params() *nn.Params { return c.params }

// Batch is sentences with their styles.
type Batch struct {
	words  model.Grid
	styles []int
}

func (c *Classifier) logits(words model.Grid) libtorch.Tensor {
	return c.network(c.word.Forward(words.On(c.params.Worker())), words.Lengths)
}

func paddedLengths(sentences [][]text.Token) []int {
	lengths := make([]int, len(sentences))
	for i, sentence := range sentences {
		lengths[i] = libtorch.Bucket(len(sentence) + 1)
	}
	return lengths
}

// Objective is the cross-entropy of the styles, on batches of that many sentences.
func (c *Classifier) Objective(sentences text.Styles, size int, seed uint64) train.Objective[Batch] {
	all := slices.Concat(sentences[:]...)
	styles := append(make([]int, len(sentences[0])), slices.Repeat([]int{1}, len(sentences[1]))...)
	batches := train.NewBatches(paddedLengths(all), 0, size, seed)
	return train.Objective[Batch]{
		Groups: []train.Group{{Name: "classifier", Params: c.params.All()}},
		Batch: func(index int, part train.Part) Batch {
			chosen := part.Of(batches.At(index))
			return Batch{model.NewGrid(list.Pick(all, chosen), c.vocabulary), list.Pick(styles, chosen)}
		},
		Repeatable: true,
		Loss: func(b Batch) train.Loss {
			sum := nn.LogProbability(c.logits(b.words), c.params.Worker().Ints(b.styles)).Sum().Neg()
			return train.Loss{Sums: []train.Tensor{sum}, Count: len(b.styles)}
		},
	}
}

// Classify gives each sentence's likelier style.
func (c *Classifier) Classify(sentences [][]text.Token) []int {
	const tokens, size = 8192, 128
	styles, batches := make([]int, len(sentences)), train.NewBatches(paddedLengths(sentences), tokens, size, 0)
	for index := range min(batches.PerEpoch(), len(sentences)) {
		c.params.Worker().Scope(func() {
			chosen := batches.At(index)
			_, guesses := c.logits(model.NewGrid(list.Pick(sentences, chosen), c.vocabulary)).TopK(1)
			for i, sentence := range chosen {
				styles[sentence] = guesses[i]
			}
		})
	}
	return styles
}

// Accuracy is the mean over the two styles of the share of their sentences that it gets right.
func (c *Classifier) Accuracy(sentences text.Styles) (accuracy float64) {
	for style, own := range sentences {
		right := len(slices.DeleteFunc(c.Classify(own), func(guess int) bool { return guess != style }))
		accuracy += float64(right) / float64(len(own)) / 2
	}
	return accuracy
}
