package sos

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// Styles is sentences of two styles.
type Styles [2][][]text.Token

// Classifier tells two styles apart: an LSTM, attention that pools its outputs, and a linear layer.
type Classifier struct {
	vocabulary        *text.Vocabulary[text.Token]
	params            *nn.Params
	word              nn.Embedding
	lstm              nn.LSTM
	attention, output nn.Linear
	drop              nn.Dropout
}

// NewClassifier makes an untrained classifier that knows the words which recur in the sentences.
func NewClassifier(w *libtorch.Worker, settings config.Network, sentences Styles) *Classifier {
	const deviation = 0.3
	params, drop := nn.NewParams(w), nn.Dropout(settings.Dropout)
	p, v := params.Root(), model.RecurringTokens(slices.Concat(sentences[:]...))
	return &Classifier{
		vocabulary: v, params: params, drop: drop,
		word:      nn.NewEmbedding(p.Sub("word"), v.Len(), settings.Width, deviation),
		lstm:      nn.NewLSTM(p.Sub("lstm"), settings.Width, settings.Width, settings.Layers, drop),
		attention: nn.NewProjection(p.Sub("attention"), settings.Width, 1),
		output:    nn.NewLinear(p.Sub("output"), settings.Width, len(sentences)),
	}
}

// Params holds the weights.
func (c *Classifier) Params() *nn.Params { return c.params }

// Batch is sentences with their styles.
type Batch struct {
	words  model.Grid
	styles []int
}

// logits is [sentences, styles].
func (c *Classifier) logits(words model.Grid) libtorch.Tensor {
	w := c.params.Worker()
	states := c.drop.Forward(c.lstm.Forward(c.drop.Forward(c.word.Forward(words.On(w)))))
	weights := c.attention.Forward(states).T().Add(words.PaddingBias(w)).Softmax()
	return c.output.Forward(weights.MatMul(states).Squeeze(1))
}

// labelled deals sentences into batches of like length.
func (c *Classifier) labelled(sentences Styles, size int, seed uint64) (at func(index int) Batch, perEpoch int) {
	all := slices.Concat(sentences[:]...)
	styles := append(make([]int, len(sentences[0])), slices.Repeat([]int{1}, len(sentences[1]))...)
	lengths := make([]int, len(all))
	for i, sentence := range all {
		lengths[i] = libtorch.Bucket(len(sentence) + 1)
	}
	batches := train.NewBatches(lengths, 0, size, seed)
	return func(index int) Batch {
		chosen := batches.At(index)
		return Batch{model.NewGrid(list.Pick(all, chosen), c.vocabulary), list.Pick(styles, chosen)}
	}, batches.PerEpoch()
}

// Objective is the cross-entropy of the styles.
func (c *Classifier) Objective(sentences Styles, settings config.Train, seed uint64) train.Objective[Batch] {
	batch, _ := c.labelled(sentences, settings.BatchSentences, seed)
	return train.Objective[Batch]{
		Groups: []train.Group{{Name: "classifier", Params: c.params.All()}},
		Batch:  batch,
		Loss: func(b Batch) train.Loss {
			sum := nn.LogProbability(c.logits(b.words), c.params.Worker().Ints(b.styles)).Sum().Neg()
			return train.Loss{Sums: []train.Tensor{sum}, Count: len(b.styles)}
		},
	}
}

// Accuracy is the mean over the two styles of the share of their sentences that it gets right.
func (c *Classifier) Accuracy(sentences Styles) (accuracy float64) {
	const batchSize = 128
	var right [2]int
	batch, count := c.labelled(sentences, batchSize, 0)
	for index := range count {
		c.params.Worker().Scope(func() {
			b := batch(index)
			_, guesses := c.logits(b.words).TopK(1)
			for i, style := range b.styles {
				if guesses[i] == style {
					right[style]++
				}
			}
		})
	}
	for style, own := range sentences {
		accuracy += float64(right[style]) / float64(len(own)) / 2
	}
	return accuracy
}
