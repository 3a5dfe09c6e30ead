package mat

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/search"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

var (
	toOld   = corpus.Direction{From: "new", To: "old"}
	network = config.Network{Width: 4, Layers: 2, Optimizer: "adamw", LearningRate: 0.1, Batch: 2, Steps: 60}
)

// fixed gives End and its words the same probabilities at every step, and notes what it reads.
type fixed struct {
	model.Writer
	w             *libtorch.Worker
	words         *text.Vocabulary[text.Token]
	probabilities []float32
	read          []string
}

func newFixed(w *libtorch.Worker, words string, probabilities ...float32) *fixed {
	tokens := append([]text.Token{text.Unknown, text.Start, text.End}, text.Tokenize(words)...)
	return &fixed{w: w, words: text.NewVocabulary(tokens...), probabilities: append([]float32{0, 0}, probabilities...)}
}

func (f *fixed) Output() *text.Vocabulary[text.Token] { return f.words }
func (f *fixed) Copies() bool                         { return false }

func (f *fixed) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	state := search.NewRecurrent(search.Frame[int]{Notes: make([]int, len(inputs))}, func(frame search.Frame[int], ids []int) (Tensor, []Tensor, []int) {
		f.read = append(f.read, f.words.Entries()[ids[0]].Text)
		return f.w.Floats(slices.Repeat(f.probabilities, len(ids)), len(ids), f.words.Len()).Log(), nil, frame.Notes
	})
	return state, slices.Repeat([]text.Lexicon{text.NewLexicon(f.words)}, len(inputs))
}

// byHand weighs its members 1/4 and 3/4, which gives End 0.175, a 0.15, b 0.3 and c 0.375.
func byHand(w *libtorch.Worker) (m *Mixture, first, second *fixed) {
	first, second = newFixed(w, "a b", 0.1, 0.6, 0.3), newFixed(w, "c b", 0.2, 0.5, 0.3)
	controller := NewController(w, network, 2, false, nil)
	controller.output.Bias.Tensor().Assign(w.Floats([]float32{1, 3}).Log())
	return New([]Member{{corpus.Direction{To: "first"}, first}, {corpus.Direction{To: "second"}, second}}, controller), first, second
}

func TestEquationTwoByHand(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		m, _, _ := byHand(w)
		pair := model.NewPair(toOld, "x", "b a")
		state, _ := m.Start([]model.Input{pair.Input}, 0)
		torchtest.Close(t, "the mixture", state.Step([][]int{{search.Start}}).Exp().Doubles(), []float64{0, 0, 0.175, 0.15, 0.3, 0.375}, 1e-6)
		want := [][]agent.Shares{{{"-to-first": 0.25, "-to-second": 0.75}, {"-to-first": 1, "-to-second": 0}}}
		if diff := cmp.Diff(want, m.Shares([]model.Pair{pair}, 0)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestWhatAgentsReadAndWhatItCosts(t *testing.T) {
	// A member that lacks a word reads the mixture's best within its own vocabulary: b for the first, c for the second.
	for feed, want := range map[Feed][][]string{Gold: {{"", "a", "b"}, {"", "c", "b"}}, Greedy: {{"", "b", "b"}, {"", "c", "c"}}} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			m, first, second := byHand(w)
			loss := m.loss(m.trace([]model.Pair{model.NewPair(toOld, "x", "a b")}, feed, 0), 0)
			torchtest.Close(t, "the loss", []float64{loss.Sums[0].Item(), float64(loss.Count)}, []float64{-math.Log(0.15 * 0.3 * 0.175), 3}, 1e-5)
			if diff := cmp.Diff(want, [][]string{first.read, second.read}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestControllerLearnsWhomToTrustAtEachWord(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		pairs := slices.Repeat([]model.Pair{model.NewPair(toOld, "x", "a c a"), model.NewPair(toOld, "y", "c a c")}, 2)
		hand, _, _ := byHand(w)
		wider := network
		wider.Width, wider.Layers, wider.LearningRate, wider.Steps = 16, 1, 0.03, 150
		m := New(hand.members, NewController(w, wider, 2, false, pairs))
		fit(t, m, pairs, Method{Feed: Gold})
		for _, tr := range m.trace(pairs, Gold, 0) {
			for position, token := range tr.Target {
				if onFirst := tr.weights[2*position]; token.Text == "a" && onFirst < 0.9 || token.Text == "c" && onFirst > 0.1 {
					t.Errorf("the only agent with an a has the weight %v at word %d of %v", onFirst, position, tr.Target)
				}
			}
		}
	})
}

func fit(t *testing.T, m *Mixture, pairs []model.Pair, method Method) {
	job := train.Job{Settings: m.controller.Settings.Train(time.Hour), Folder: t.TempDir()}
	if _, err := train.Run(context.Background(), m.worker(), job, m.Objective(pairs, pairs, method, job.Settings, 1)); err != nil {
		t.Error(err)
	}
}

var ownPairs = slices.Repeat([]model.Pair{
	model.NewPair(toOld, "You have the key, Ada.", "Thou hast the key, Ada."), model.NewPair(toOld, "Go.", "Hence!"),
}, 2)

// unlike mixes untrained models of both kinds, each with a vocabulary of its own, under uneven weights.
func unlike(w *libtorch.Worker, kinds ...string) *Mixture {
	var members []Member
	for j, kind := range kinds {
		style := []string{"", "Yo dude", "Dear Sir"}[j]
		direction, pairs := corpus.Direction{From: "new", To: "old" + style}, ownPairs
		if j > 0 {
			pairs = []model.Pair{model.NewPair(direction, "You go.", style+", go.")}
		}
		a, err := agent.New(w, config.Model{Kind: kind, Width: 6, Layers: 1, Vocabulary: 100}, pairs)
		if err != nil {
			panic(err)
		}
		members = append(members, Member{direction, a.Model})
	}
	controller := NewController(w, network, len(members), true, ownPairs)
	controller.output.Weight.Tensor().Assign(w.Normal(2, len(members), network.Width))
	return New(members, controller)
}

func forEachMixture(t *testing.T, test func(w *libtorch.Worker, m *Mixture)) {
	for _, kinds := range [][]string{{"copy", "atts2s", "copy"}, {"atts2s", "copy", "atts2s"}} {
		torchtest.Run(t, func(w *libtorch.Worker) { test(w, unlike(w, kinds...)) })
	}
}

func TestMixtureSumsToOneAndStepsInAnyStrides(t *testing.T) {
	forEachMixture(t, func(_ *libtorch.Worker, m *Mixture) {
		inputs := model.Inputs([]model.Pair{ownPairs[0], model.NewPair(toOld, "Zebulon goes.", "")})
		together, lexicons := m.Start(inputs, 0)
		tokens := [][]int{{search.Start}, {search.Start}}
		for row, line := range []string{"Thou dude Sir Ada", "Zebulon Yo Hence goes"} {
			for _, token := range text.Tokenize(line) {
				id, _ := lexicons[row].Find(token)
				tokens[row] = append(tokens[row], id)
			}
		}
		all := together.Step(tokens).Exp()
		torchtest.Close(t, "total probability", all.SumOver(2).Doubles(), slices.Repeat([]float64{1}, 10), 1e-5)
		singly, _ := m.Start(inputs, 0)
		for at := range tokens[0] {
			torchtest.Close(t, "a token at a time", singly.Step([][]int{tokens[0][at:][:1], tokens[1][at:][:1]}).Exp().Doubles(), all.Select(1, at).Doubles(), 1e-5)
		}
		together.Rewind([]int{3, 1})
		again := together.Step([][]int{tokens[0][2:3], tokens[1][4:5]}).Exp().Doubles()
		torchtest.Close(t, "after rewinding", again, append(all.Select(1, 2).Select(0, 0).Doubles(), all.Select(1, 4).Select(0, 1).Doubles()...), 1e-5)
	})
}

func TestBeamSearchAndTrainingAgreeOnLikelihoods(t *testing.T) {
	forEachMixture(t, func(w *libtorch.Worker, m *Mixture) {
		inputs := model.Inputs(ownPairs[:2])
		state, lexicons := m.Start(inputs, 0)
		for i, hypotheses := range search.Run(w, state, []search.Request{{Limit: 4}, {Limit: 9}}, search.Options{Beam: 4, NBest: 3}) {
			for _, h := range hypotheses {
				tr := m.trace([]model.Pair{{Input: inputs[i], Target: lexicons[i].Tokens(h.Tokens)}}, Gold, 0)[0]
				if !h.Ended {
					tr.read, tr.probabilities = tr.read[:len(h.Tokens)], tr.probabilities[:len(h.Tokens)*len(m.members)]
				}
				torchtest.Close(t, "log-probability", []float64{h.LogProbability}, m.loss([]*trace{tr}, 0).Sums[0].Neg().Doubles(), 1e-4)
			}
		}
	})
}

func TestDraftsChangeNoOutputOfAMixture(t *testing.T) {
	forEachMixture(t, func(w *libtorch.Worker, m *Mixture) {
		for _, options := range []search.Options{{}, {Beam: 4, NBest: 3}} {
			requests := []search.Request{{Limit: 6}, {Limit: 12}}
			run := func(drafts search.Drafts) [][]search.Hypothesis {
				state, _ := m.Start(model.Inputs(ownPairs[:2]), 0)
				return search.Run(w, state, requests, drafts.In(options))
			}
			want := run(search.Drafts{})
			for i := range requests { // so that some guesses are right, and rows rewind by different amounts
				requests[i].Source = want[i][0].Tokens[i:]
			}
			if diff := cmp.Diff(want, run(search.Drafts{Ahead: 4, Rows: 256}), cmpopts.EquateApprox(0, 1e-4)); diff != "" {
				t.Errorf("with a beam of %d: %s", options.Beam, diff)
			}
		}
	})
}

func TestTrainingChangesTheControllerAndNoAgent(t *testing.T) {
	weights := func(params *nn.Params) (all []float32) {
		for _, p := range params.All() {
			all = append(all, p.Tensor().Floats()...)
		}
		return all
	}
	for _, method := range Methods {
		forEachMixture(t, func(_ *libtorch.Worker, m *Mixture) {
			var before [][]float32
			for _, member := range m.members {
				before = append(before, weights(member.Params()))
			}
			untrained := weights(m.Params())
			m.controller.Settings.Steps = 10
			if fit(t, m, ownPairs, method); slices.Equal(untrained, weights(m.Params())) {
				t.Error("the controller has not changed")
			}
			for j, member := range m.members {
				if !slices.Equal(before[j], weights(member.Params())) {
					t.Errorf("%s has changed", member.Direction)
				}
			}
		})
	}
}
