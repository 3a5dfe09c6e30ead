// Package agent is a model with all that it needs to learn from pairs and to rewrite lines of text.
// Everything here runs on the model's worker.
package agent

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/model/atts2s"
	"restyle/pkg/model/copier"
	"restyle/pkg/model/crossalign"
	"restyle/pkg/model/latent"
	"restyle/pkg/model/retrieval"
	"restyle/pkg/model/sttbt"
	"restyle/pkg/model/t5"
	"restyle/pkg/model/vae"
	"restyle/pkg/run"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// The files of a saved agent.
const (
	DescriptionFile = "agent.json"
	WeightsFile     = "weights.safetensors"
	PhrasingFile    = "phrasing.bin"
)

// kind is how to make one sort of model. Its vocabulary, as JSON, says all that the weights do not.
type kind struct {
	vocabulary func(*libtorch.Worker, []model.Pair, config.Model) (any, error)
	build      func(*libtorch.Worker, config.Model, json.RawMessage) (model.Model, error)
}

var kinds = map[string]kind{
	"copy":           kindOf(copier.NewVocabulary, copier.New),
	"t5":             fallibleKindOf(t5.NewVocabulary, t5.New),
	"sttbt":          kindOf(sttbt.NewVocabulary, sttbt.New),
	"atts2s":         kindOf(atts2s.NewVocabulary, atts2s.New),
	"crossalign":     kindOf(latent.NewVocabulary, crossalign.New),
	"vae":            kindOf(latent.NewVocabulary, vae.New),
	"template":       kindOf(retrieval.NewVocabulary, retrieval.NewTemplate),
	"deleteretrieve": kindOf(retrieval.NewVocabulary, retrieval.NewDeleteRetrieve),
}

func kindOf[V any, M model.Model](vocabulary func([]model.Pair, config.Model) *V, build func(*libtorch.Worker, config.Model, *V) M) kind {
	return fallibleKindOf(
		func(_ *libtorch.Worker, pairs []model.Pair, settings config.Model) (*V, error) {
			return vocabulary(pairs, settings), nil
		},
		func(w *libtorch.Worker, settings config.Model, v *V) (M, error) { return build(w, settings, v), nil })
}

func fallibleKindOf[V any, M model.Model](vocabulary func(*libtorch.Worker, []model.Pair, config.Model) (*V, error), build func(*libtorch.Worker, config.Model, *V) (M, error)) kind {
	return kind{
		func(w *libtorch.Worker, pairs []model.Pair, settings config.Model) (any, error) {
			return vocabulary(w, pairs, settings)
		},
		func(w *libtorch.Worker, settings config.Model, data json.RawMessage) (model.Model, error) {
			v := new(V)
			if err := json.Unmarshal(data, v); err != nil {
				return nil, err
			}
			return build(w, settings, v)
		},
	}
}

// Agent rewrites text in the directions that it was trained for.
type Agent struct {
	Model model.Model
	*Rewriter
	description
}

type description struct {
	Settings config.Model `json:"model"`
	limits
	experience
	Vocabulary json.RawMessage          `json:"vocabulary"`
	Slotted    bool                     `json:"slotted,omitempty"` // it knows two styles, as model.Slots
	Guide      *text.Styles             `json:"guide,omitempty"`   // the text from which to make its guide
	Probes     *probes                  `json:"probes,omitempty"`
	Habits     map[string]search.Habits `json:"habits,omitempty"`   // by target style, for drafts
	Phrasing   map[string]int           `json:"phrasing,omitempty"` // the bytes of each style's table
}

// limits are the lengths that an agent's training prepared it for.
type limits struct {
	LongestSource int     `json:"longest_source"` // in tokens; longer lines are rewritten in pieces
	Stretch       float64 `json:"stretch"`        // see limit
}

// New makes an untrained agent whose vocabulary suits the pairs.
func New(w *libtorch.Worker, settings config.Model, pairs []model.Pair) (*Agent, error) {
	const leastPiece, leastStretch = 40, 2
	d := description{Settings: settings, LongestSource: leastPiece, experience: experienceOf(pairs), Slotted: true}
	stretches := make([]float64, len(pairs))
	for i, pair := range pairs {
		d.LongestSource = max(d.LongestSource, len(pair.Source))
		d.Slotted = d.Slotted && slices.Contains(model.Slots[:], pair.To)
		stretches[i] = float64(len(pair.Target)) / float64(len(pair.Source)+slack)
	}
	slices.Sort(stretches)
	d.Stretch = max(leastStretch, headroom*stretches[len(pairs)*99/100])
	vocabulary, err := kinds[settings.Kind].vocabulary(w, pairs, settings)
	if err == nil {
		d.Vocabulary, err = json.Marshal(vocabulary)
	}
	if err != nil {
		return nil, err
	}
	a, err := d.build(w)
	if err == nil && a.Pretrained() {
		a.LearnHabits(pairs)
	}
	return a, err
}

// LearnHabits reads a sample of each style's pairs.
func (a *Agent) LearnHabits(pairs []model.Pair) {
	const most = 6000
	sources, targets, shared := map[string][][]int{}, map[string][][]int{}, text.NewLexicon(a.Model.Output())
	for _, pair := range pairs {
		if to := pair.To; pair.From != to && len(sources[to]) < most {
			sources[to], targets[to] = append(sources[to], shared.Numbers(a.spell(pair.Source))), append(targets[to], shared.Numbers(a.spell(pair.Target)))
		}
	}
	a.Habits = map[string]search.Habits{}
	for to := range sources {
		a.Habits[to] = search.LearnHabits(sources[to], targets[to])
	}
	a.habits = a.Habits
}

const slack, headroom = 5, 1.5

// limit is the most tokens to write for a source: well past what nearly all training targets needed.
func (l limits) limit(source int) int { return int(l.Stretch * float64(source+slack)) }

// draftLengths is for the kinds that mostly copy. The default's LSTM still takes a draft's tokens in turn.
var draftLengths = map[string]int{"t5": 9, "copy": 4}

func (d description) build(w *libtorch.Worker) (*Agent, error) {
	kind, known := kinds[d.Settings.Kind]
	if !known {
		return nil, fmt.Errorf("this version of restyle has no model %q", d.Settings.Kind)
	}
	m, err := kind.build(w, d.Settings, d.Vocabulary)
	if err != nil {
		return nil, err
	}
	a := &Agent{m, &Rewriter{writer: m, lengths: d.limits, experience: d.ready(), bySentence: d.Settings.Unit == config.Sentence, slotted: d.Slotted, habits: d.Habits}, d}
	a.speller, _ = m.(model.Speller)
	a.ahead = draftLengths[d.Settings.Kind]
	if d.Guide != nil {
		a.GuideBy(*d.Guide)
	}
	if d.Settings.Kind == "sttbt" {
		a.pivot, err = NewPivot(w, d.Settings.Pretrained)
	}
	return a, err
}

// GuideBy has a critic of the two styles' training text steer the agent's search: see Options.Strength.
func (a *Agent) GuideBy(sentences text.Styles) {
	a.Guide, a.guide = &sentences, newGuide(a.Model, sentences)
	if reader, reads := a.Model.(model.Reader); reads && a.Probes != nil {
		a.filler = &filler{a.Probes, a.guide, reader}
	}
}

// Load reads the agent that was saved in a folder.
func Load(w *libtorch.Worker, folder string) (a *Agent, err error) {
	var d description
	if err := run.ReadJSON(filepath.Join(folder, DescriptionFile), &d); err != nil {
		return nil, err
	}
	w.In(libtorch.Mode{Blank: true}, func() { w.Scope(func() { a, err = d.build(w) }) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	if d.Phrasing != nil {
		if a.phrasing, err = loadPhrasing(filepath.Join(folder, PhrasingFile), d.Phrasing); err != nil {
			return nil, err
		}
	}
	return a, a.Model.Params().Load(filepath.Join(folder, WeightsFile))
}

// Save writes the agent into a folder.
func (a *Agent) Save(folder string) (err error) {
	if a.Phrasing = nil; len(a.phrasing) > 0 {
		if a.Phrasing, err = a.phrasing.save(filepath.Join(folder, PhrasingFile)); err != nil {
			return err
		}
	}
	if err := run.WriteJSON(filepath.Join(folder, DescriptionFile), a.description); err != nil {
		return err
	}
	return a.Model.Params().Save(filepath.Join(folder, WeightsFile))
}

// Export writes an agent that is Pretrained for Python to load.
func (a *Agent) Export(folder string, direction corpus.Direction) error {
	return a.Model.(*t5.Model).Export(folder, a.input(direction, nil).Direction)
}

// Leading makes a Rewriter of a mixture that the agent leads.
func (a *Agent) Leading(mixture model.Writer) *Rewriter {
	r := &Rewriter{
		writer: mixture, lengths: a.limits, experience: a.Rewriter.experience, bySentence: a.bySentence,
		speller: a.speller, habits: a.habits, phrasing: a.phrasing,
	}
	if a.Pretrained() { // only then does a step cost far more than the controller, which takes a draft's tokens in turn
		r.ahead = a.ahead
	}
	return r
}
