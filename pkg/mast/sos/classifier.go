package sos

import (
	"restyle/libtorch"
	"restyle/pkg/classify"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
)

// NewClassifier makes MAST's style classifier: an LSTM, attention that pools its outputs, and a linear layer.
func NewClassifier(w *libtorch.Worker, settings config.Network, sentences text.Styles) *classify.Classifier {
	const deviation = 0.3
	width, drop := settings.Width, nn.Dropout(settings.Dropout)
	return classify.New(w, sentences, width, deviation, func(p nn.Path) classify.Network {
		lstm := nn.NewLSTM(p.Sub("lstm"), width, width, settings.Layers, drop)
		attention, output := nn.NewProjection(p.Sub("attention"), width, 1), nn.NewLinear(p.Sub("output"), width, len(sentences))
		return func(words libtorch.Tensor, lengths []int) libtorch.Tensor {
			states := drop.Forward(lstm.Forward(drop.Forward(words)))
			weights := attention.Forward(states).T().Add(model.PaddingBias(w, lengths, words.Size(1))).Softmax()
			return output.Forward(weights.MatMul(states).Squeeze(1))
		}
	})
}
