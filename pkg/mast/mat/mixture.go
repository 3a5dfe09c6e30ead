// Package mat is MAST's multi-agent training: frozen agents write together, and a controller learns how much
// to trust each at each word.
package mat

import (
	"slices"

	"restyle/libtorch"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Member is an agent of a mixture. It rewrites in its own direction, whatever the mixture's is.
type Member struct {
	Direction corpus.Direction
	model.Writer
}

// Mixture implements model.Writer. Its first member leads: the others are there to help with that one's task.
type Mixture struct {
	members    []Member
	controller *Controller
	union      *text.Vocabulary[text.Token] // the global action space. It starts with the leader's.
	toUnion    []Tensor                     // M: for each member, the union's number of each word of its vocabulary
}

// New mixes members, which may be of any kinds and vocabularies.
func New(members []Member, controller *Controller) *Mixture {
	m := &Mixture{members: members, controller: controller, union: text.NewVocabulary[text.Token]()}
	for _, member := range members {
		ids := make([]int, member.Output().Len())
		for id, token := range member.Output().Entries() {
			ids[id] = m.union.Add(token)
		}
		m.toUnion = append(m.toUnion, m.worker().Ints(ids).Persist())
	}
	return m
}

func (m *Mixture) worker() *libtorch.Worker { return m.controller.params.Worker() }

// Params implements model.Writer. They are the controller's alone.
func (m *Mixture) Params() *nn.Params { return m.controller.params }

// Output implements model.Writer.
func (m *Mixture) Output() *text.Vocabulary[text.Token] { return m.union }

// Copies implements model.Writer.
func (m *Mixture) Copies() bool { return m.members[0].Copies() }

// MustCopy implements model.Writer.
func (m *Mixture) MustCopy(token text.Token) bool { return m.members[0].MustCopy(token) }

// Start implements model.Writer.
func (m *Mixture) Start(inputs []model.Input, deletionPenalty float64) (search.State, []text.Lexicon) {
	s := m.start(inputs, deletionPenalty)
	return s, s.lexicons
}

func (m *Mixture) start(inputs []model.Input, deletionPenalty float64) *state {
	s := &state{Mixture: m, weighing: m.controller.start(inputs), width: 1}
	for i := range inputs {
		s.sentences, s.lexicons = append(s.sentences, i), append(s.lexicons, text.NewLexicon(m.union))
	}
	for j, member := range m.members {
		own := slices.Clone(inputs)
		for i := range own {
			own[i].Direction = member.Direction
		}
		v := &voice{Member: member, toUnion: m.toUnion[j], standIns: slices.Repeat([][]int{{search.Unknown}}, len(inputs))}
		v.state, v.lexicons = member.Start(own, deletionPenalty)
		for i, lexicon := range v.lexicons {
			v.ownToUnion = append(v.ownToUnion, nil)
			for _, token := range lexicon.Own.Entries() {
				v.ownToUnion[i] = append(v.ownToUnion[i], s.lexicons[i].Add(token))
			}
			s.ownWords = max(s.ownWords, s.lexicons[i].Own.Len())
		}
		s.voices = append(s.voices, v)
	}
	return s
}
