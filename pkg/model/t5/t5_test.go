package t5

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/pretrained/pretrainedtest"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

var (
	toPlain = corpus.Direction{From: "legal", To: "plain"}
	lora    = config.T5{Method: "lora", Rank: 2, Alpha: 3}
)

const peftPrefix = "base_model.model."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withModel runs a test on one of the fixtures, and its pairs. The name adapter is the tiny t5 under PEFT's adapter.
func withModel(t *testing.T, name string, method config.T5, test func(m *Model, pairs []model.Pair)) {
	settings := config.Model{T5: method, Pretrained: pretrainedtest.Pin(t, strings.Replace(name, "adapter", "t5", 1))}
	var pairs []model.Pair
	for _, pair := range pretrainedtest.Read(t).Pairs {
		pairs = append(pairs, model.NewPair(toPlain, pair[0], pair[1]))
	}
	torchtest.Run(t, func(w *libtorch.Worker) {
		m := must(New(w, settings, must(NewVocabulary(w, pairs, settings))))
		if params := m.params.All(); name == "adapter" {
			must(0, must(nn.ReadSafetensors(pretrainedtest.Path("adapter.safetensors"))).AssignTo(nn.Named(peftPrefix, params, nn.Values(params))))
		}
		test(m, pairs)
	})
}

func TestLogitsAgreeWithTransformers(t *testing.T) {
	expected := pretrainedtest.Read(t)
	for name, method := range map[string]config.T5{"t5": {Method: "full"}, "t5-tied": lora, "adapter": lora, pretrainedtest.Real: {}} {
		t.Run(name, func(t *testing.T) {
			withModel(t, name, method, func(m *Model, pairs []model.Pair) {
				want := expected.Models[name]
				for i, pair := range pairs {
					source, target := m.number(pair)
					read := append([]int{search.Start}, target[:len(target)-1]...)
					for way, logits := range map[string]Tensor{
						"whole":  m.logits(m.layOut([][]int{source}, [][]int{target}, false).decode()).Narrow(0, 0, len(target)),
						"cached": m.start([][]int{source}).read([][]int{read}),
					} {
						got := m.worker().Call("slice.Tensor", logits, 1, 0, m.Pieces, 37*(m.Pieces/400))[0].Doubles()
						if !slices.EqualFunc(got, want.Logits[i], func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
							t.Errorf("the %s logits of pair %d differ by more than 1e-4", way, i)
						}
					}
				}
				for _, grad := range []bool{false, true} {
					m.worker().In(libtorch.Mode{Grad: grad}, func() {
						torchtest.Close(t, "likelihoods", m.Prepare(pairs, model.Layout{}).LogLikelihoods().Doubles(), want.Likelihoods, 1e-5)
					})
				}
			})
		})
	}
}

func TestAnExportIsWhatPEFTSaves(t *testing.T) {
	folder := t.TempDir()
	withModel(t, "adapter", lora, func(m *Model, _ []model.Pair) {
		must(0, m.Export(folder, toPlain))
		ours, theirs := must(nn.ReadSafetensors(filepath.Join(folder, "adapter_model.safetensors"))), must(nn.ReadSafetensors(pretrainedtest.Path("adapter.safetensors")))
		for _, p := range m.params.All() {
			name := peftPrefix + p.Name
			torchtest.Close(t, name, must(ours.Tensor(m.worker(), name)).Doubles(), must(theirs.Tensor(m.worker(), name)).Doubles(), 0)
		}
	})
}

func TestAgentsShareOneBase(t *testing.T) {
	withModel(t, "t5", lora, func(m *Model, pairs []model.Pair) {
		w := m.worker()
		w.Scope(func() { m.Prepare(pairs, model.Layout{}).LogLikelihoods() })
		before := w.Live()
		w.Scope(func() {
			must(New(w, config.Model{T5: lora, Pretrained: m.base.Pin}, m.Vocabulary)).Prepare(pairs, model.Layout{}).LogLikelihoods()
		})
		if added := w.Live() - before; added != len(m.params.All()) {
			t.Errorf("a second agent added %d tensors, and its adapter has %d", added, len(m.params.All()))
		}
	})
}

func TestSharedRowsChangeNoLikelihood(t *testing.T) {
	withModel(t, "adapter", lora, func(m *Model, _ []model.Pair) {
		var pairs []model.Pair
		var alone []float64
		for _, pair := range [][2]string{{"Go.", "You must go."}, {"Go.", "You must pay."}, {"Go.", "You"}, {"Go.", "You must pay."}, {"Pay.", "You must go."}} {
			pairs = append(pairs, model.NewPair(toPlain, pair[0], pair[1]))
			alone = append(alone, m.Prepare(pairs[len(pairs)-1:], model.Layout{}).LogLikelihoods().Item())
		}
		torchtest.Close(t, "together", m.Prepare(pairs, model.Layout{}).LogLikelihoods().Doubles(), alone, 1e-5)
	})
}

// The cache's rows move, branch and rewind in these searches, and each must still score its outputs as training does.
func TestSearchesAgreeWithTrainingAndDraftsWithGreedy(t *testing.T) {
	withModel(t, "adapter", lora, func(m *Model, pairs []model.Pair) {
		random, inputs := rand.New(rand.NewPCG(1, 2)), model.Inputs(slices.Repeat(pairs, 7))
		requests := make([]search.Request, len(inputs))
		for i := range requests {
			requests[i] = search.Request{Limit: 2 + random.IntN(40), Seed: uint64(i)}
		}
		run := func(options search.Options) (outputs [][]search.Hypothesis, steps int) {
			state, _ := m.Start(inputs, 0)
			calls := m.worker().Trace(func() { outputs = search.Run(m.worker(), state, requests, options) })
			return outputs, calls["roll"]
		}
		for _, options := range []search.Options{{}, {Beam: 3, NBest: 2}, {Sample: true, NBest: 2}} {
			outputs, _ := run(options)
			for i, own := range outputs {
				for _, h := range own {
					source, _ := m.number(model.Pair{Input: inputs[i]})
					if h.Ended {
						h.Tokens = append(h.Tokens, endID)
					}
					torchtest.Close(t, "a hypothesis", []float64{h.LogProbability}, m.layOut([][]int{source}, [][]int{h.Tokens}, false).LogLikelihoods().Doubles(), 1e-4)
				}
			}
		}
		for _, options := range []search.Options{{}, {Beam: 3, NBest: 2}} {
			plain, plainSteps := run(options)
			for i := range requests { // a source that the output repeats, but for a change now and then
				requests[i].Source = slices.Clone(plain[i][0].Tokens)
				requests[i].Source[random.IntN(len(requests[i].Source))] = 7
			}
			drafted, steps := run(search.Drafts{Ahead: 9, Rows: 256}.In(options))
			if diff := cmp.Diff(plain, drafted, cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-3 })); diff != "" || steps >= plainSteps {
				t.Errorf("%+v: drafts took %d steps against %d, and changed: %s", options, steps, plainSteps, diff)
			}
		}
	})
}

func TestAnyTextIsSpeltWithoutLoss(t *testing.T) {
	lines := pretrainedtest.Read(t).Lines
	for _, name := range []string{"t5", pretrainedtest.Real} {
		withModel(t, name, config.T5{}, func(m *Model, _ []model.Pair) {
			for _, line := range lines {
				line = strings.TrimSpace(line)
				lexicon, words := text.NewLexicon(m.output), text.Tokenize(line)
				if ids := m.numberWords(words, lexicon); slices.ContainsFunc(ids, m.tokenizer.IsAdded) {
					t.Errorf("%s reads %q with a special token: %v", name, line, ids)
				}
				if got := strings.TrimSpace(text.Detokenize(lexicon.Tokens(lexicon.Numbers(m.Spell(words))))); got != line {
					t.Errorf("%s spells %q as %q", name, line, got)
				}
			}
		})
	}
}

func TestCharactersThatTargetsIntroduceCanBeWritten(t *testing.T) {
	withModel(t, "t5", lora, func(m *Model, _ []model.Pair) {
		settings, w := config.Model{Pretrained: m.base.Pin}, m.worker()
		pairs := slices.Repeat([]model.Pair{model.NewPair(toPlain, "You must pay.", "You must pay 😀")}, 2)
		_, target := must(New(w, settings, must(NewVocabulary(w, pairs, settings)))).number(pairs[0])
		if slices.Contains(target, unknownID) {
			t.Errorf("the target is %v", target)
		}
		if _, err := NewVocabulary(w, []model.Pair{model.NewPair(toPlain, "日本語です", "日本語だ")}, settings); err == nil || !strings.Contains(err.Error(), "cannot spell most words") {
			t.Errorf("Japanese gave %v", err)
		}
	})
}
