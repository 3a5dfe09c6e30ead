package mat

import (
	"path/filepath"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/run"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

const descriptionFile = "controller.json"

// Controller weighs a mixture's members at each word. A bidirectional LSTM reads the source, and an attentional
// LSTM the words written so far. Unlike the paper's, it may also listen to how sure each member is.
type Controller struct {
	description
	params              *nn.Params
	word                nn.Embedding
	encoder             nn.BiLSTM
	decoder             nn.LSTM
	mix, listen, output nn.Linear
	drop                nn.Dropout
}

type description struct {
	Settings   config.Network               `json:"network"`
	Listens    bool                         `json:"listens"`
	Members    int                          `json:"members"`
	Vocabulary *text.Vocabulary[text.Token] `json:"vocabulary"`
}

// NewController makes a controller that weighs all members alike, and knows the words that recur in the pairs.
func NewController(w *libtorch.Worker, settings config.Network, members int, listens bool, pairs []model.Pair) *Controller {
	var sentences [][]text.Token
	for _, pair := range pairs {
		sentences = append(sentences, pair.Source, pair.Target)
	}
	return description{settings, listens, members, model.RecurringTokens(sentences)}.build(w)
}

func (d description) build(w *libtorch.Worker) *Controller {
	const deviation = 0.3
	params, width, drop := nn.NewParams(w), d.Settings.Width, nn.Dropout(d.Settings.Dropout)
	p := params.Root()
	c := &Controller{
		description: d, params: params, drop: drop,
		word:    nn.NewEmbedding(p.Sub("word"), d.Vocabulary.Len(), width, deviation),
		encoder: nn.NewBiLSTM(p.Sub("encoder"), width, width, d.Settings.Layers, drop),
		decoder: nn.NewLSTM(p.Sub("decoder"), width, width, d.Settings.Layers, drop),
		mix:     nn.NewLinear(p.Sub("mix"), 2*width, width),
	}
	if d.Listens {
		c.listen = nn.NewProjection(p.Sub("listen"), opinionSize*d.Members, width)
	}
	c.output.Weight = p.Sub("output").Add("weight", w.Zeros(libtorch.Float32, d.Members, width))
	c.output.Bias = p.Sub("output").Add("bias", w.Zeros(libtorch.Float32, d.Members))
	return c
}

// LoadController reads the controller that was saved in a folder.
func LoadController(w *libtorch.Worker, folder string) (*Controller, error) {
	var d description
	if err := run.ReadJSON(filepath.Join(folder, descriptionFile), &d); err != nil {
		return nil, err
	}
	c := d.build(w)
	return c, c.params.Load(filepath.Join(folder, agent.WeightsFile))
}

// Save writes the controller into a folder.
func (c *Controller) Save(folder string) error {
	if err := run.WriteJSON(filepath.Join(folder, descriptionFile), c.description); err != nil {
		return err
	}
	return c.params.Save(filepath.Join(folder, agent.WeightsFile))
}

// encode returns the sources' states [sentences, source, width], and the bias that hides their padding.
func (c *Controller) encode(inputs []model.Input) []Tensor {
	w, sources := c.params.Worker(), make([][]text.Token, len(inputs))
	for i, input := range inputs {
		sources[i] = input.Source
	}
	grid := model.NewGrid(sources, c.Vocabulary)
	return []Tensor{c.encoder.Forward(c.drop.Forward(c.word.Forward(grid.On(w))), grid.Lengths), grid.PaddingBias(w)}
}

// attend joins the decoder's outputs [sentences, positions, width] with the source, into the same shape.
func (c *Controller) attend(memory []Tensor, h Tensor) Tensor {
	context := nn.Attend(h, memory[0], memory[1])
	return c.mix.Forward(libtorch.Cat(2, h, context))
}

// A member's opinion is the probability of its likeliest word, its logarithm, and whether that is the leader's too.
const opinionSize = 3

// logWeights maps what attend gave, and the opinions at each position, to log w, [sentences, positions, members].
func (c *Controller) logWeights(attended Tensor, opinions []float32) Tensor {
	if attended = c.drop.Forward(attended); c.Listens {
		attended = attended.Add(c.listen.Forward(c.params.Worker().Floats(opinions, attended.Size(0), attended.Size(1), opinionSize*c.Members)))
	}
	return c.output.Forward(attended.Tanh()).LogSoftmax()
}

// forward is attend after each of the words that the decoder reads.
func (c *Controller) forward(inputs []model.Input, read model.Grid) Tensor {
	return c.attend(c.encode(inputs), c.decoder.Forward(c.drop.Forward(c.word.Forward(read.On(c.params.Worker())))))
}

// start makes a state that reads words of the controller's vocabulary, and whose steps give what attend does.
func (c *Controller) start(inputs []model.Input) search.State {
	type frame = search.Frame[struct{}]
	w, width := c.params.Worker(), c.Settings.Width
	first := frame{Memory: c.encode(inputs), Carry: c.decoder.State(w.Zeros(libtorch.Float32, len(inputs), width)), Notes: make([]struct{}, len(inputs))}
	return search.NewRecurrent(first, func(f frame, words []int) (Tensor, []Tensor, []struct{}) {
		h, carry := c.decoder.Step(c.word.Forward(w.Ints(words)), f.Carry)
		return c.attend(f.Memory, h.Reshape(len(f.Sentences), -1, width)).Reshape(len(words), -1), carry, f.Notes
	})
}
