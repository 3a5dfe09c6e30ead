package retrieval

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Template implements model.Model. It has no weights, and is sure of its one rewrite.
type Template struct {
	index  *Index
	params *nn.Params
	output *text.Vocabulary[text.Token]
}

// NewTemplate indexes the training text.
func NewTemplate(w *libtorch.Worker, settings config.Model, v *Vocabulary) *Template {
	return &Template{NewIndex(v.Sentences, settings.Salience), nn.NewParams(w), model.NewTokenVocabulary(&text.Counter[text.Token]{}, 0, 0)}
}

// Params implements model.Model.
func (t *Template) Params() *nn.Params { return t.params }

// Output implements model.Model.
func (t *Template) Output() *text.Vocabulary[text.Token] { return t.output }

// Encoder implements model.Model.
func (t *Template) Encoder() []*nn.Param { return nil }

// Copies implements model.Model.
func (t *Template) Copies() bool { return true }

// MustCopy implements model.Model.
func (t *Template) MustCopy(text.Token) bool { return false }

type templateBatch struct {
	w              *libtorch.Worker
	logLikelihoods []float32
}

// Prepare implements model.Model.
func (t *Template) Prepare(pairs []model.Pair, _ model.Layout) model.Batch {
	b := templateBatch{t.params.Worker(), make([]float32, len(pairs))}
	for i, pair := range pairs {
		if !slices.Equal(pair.Target, t.index.Fill(pair.Source, model.SlotOf(pair.To))) {
			b.logLikelihoods[i] = model.Impossible
		}
	}
	return b
}

func (b templateBatch) LogLikelihoods() Tensor { return b.w.Floats(b.logLikelihoods) }

func (b templateBatch) Arrays() map[string]any { return nil }

// Start implements model.Model. A row's note is what it has left to write.
func (t *Template) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	w, width := t.params.Worker(), 0
	lexicons, scripts := make([]text.Lexicon, len(inputs)), make([][]int, len(inputs))
	for i, input := range inputs {
		lexicons[i] = text.NewLexicon(t.output)
		for _, token := range t.index.Fill(input.Source, model.SlotOf(input.To)) {
			scripts[i] = append(scripts[i], lexicons[i].Add(token))
		}
		width = max(width, t.output.Len()+lexicons[i].Own.Len())
	}
	advance := func(f search.Frame[[]int], _ []int) (Tensor, []Tensor, [][]int) {
		certain, left := make([]float32, len(f.Notes)*width), make([][]int, len(f.Notes))
		for row, script := range f.Notes {
			next := search.End
			if len(script) > 0 {
				next, left[row] = script[0], script[1:]
			}
			certain[row*width+next] = 1
		}
		return w.Floats(certain, len(left), width).Log(), nil, left
	}
	return search.NewRecurrent(search.Frame[[]int]{Notes: scripts}, advance), lexicons
}
