package agent_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/protect"
	"restyle/pkg/search"
	"restyle/pkg/train"
)

var toPolite = corpus.Direction{From: "casual", To: "polite"}

// ruleBasedPairs follow rules that the tests know: old swaps a few words and drops an opening "And", loud is in
// capitals, and polite is Japanese with another ending.
func ruleBasedPairs() (pairs []model.Pair) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(words string) string {
		choices := strings.Split(words, "|")
		return choices[random.IntN(len(choices))]
	}
	for i := range 150 {
		name := fmt.Sprintf("N%c%c", 'a'+i%26, 'a'+i/26)
		rest := fmt.Sprintf(pick(`%[1]s for %[2]s.|%[3]d coins, %[2]s.|%[1]s ("%[2]s").|%[1]s. Is it %[3]d?`), pick("the key|a horse|no bread"), name, random.IntN(9000))
		source := pick("You|And you") + " have " + rest
		subject := pick("猫|犬|鳥") + pick("が|は") + string(rune('丁'+i))
		pairs = append(pairs, model.NewPair(toOld, source, "Thou hast "+rest), model.NewPair(toLoud, source, strings.ToUpper(source)),
			model.NewPair(toPolite, subject+"だ。", subject+"です。"))
	}
	return pairs
}

func trained(t *testing.T, w *libtorch.Worker, pairs []model.Pair, steps int) *agent.Agent {
	settings := config.Default()
	settings.Model.Width, settings.Train.Steps = 32, steps
	a, err := agent.New(w, settings.Model, pairs)
	if err != nil {
		panic(err)
	}
	objective, planned := a.PairsObjective(pairs, settings.Train, 1)
	if _, err := train.Run(t.Context(), w, train.Job{Settings: planned, Folder: t.TempDir()}, objective); err != nil {
		panic(err)
	}
	return a
}

func rewrite(t *testing.T, a *agent.Agent, direction corpus.Direction, options agent.Options, lines ...string) [][]agent.Rewrite {
	rewrites, err := a.Rewrite(t.Context(), direction, lines, options)
	if err != nil {
		panic(err)
	}
	return rewrites
}

func TestTrainedAgent(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		a, options := trained(t, w, ruleBasedPairs(), 400), agent.OptionsFrom(config.Default())
		for direction, cases := range map[corpus.Direction][][2]string{
			toOld: {
				{"And you have 31,415.9 coins, Żółć.", "Thou hast 31,415.9 coins, Żółć."},
				{`  You have a horse ("McÉwan").` + "\t", `  Thou hast a horse ("McÉwan").` + "\t"},
				{"", ""},
				{" \t", ""},
			},
			toLoud:   {{"You have no bread for Quincy.", "YOU HAVE NO BREAD FOR QUINCY."}},
			toPolite: {{"猫は鬱だ。", "猫は鬱です。"}},
		} {
			for _, c := range cases {
				if got := rewrite(t, a, direction, options, c[0])[0][0].Text; got != c[1] {
					t.Errorf("%q became %q, want %q", c[0], got, c[1])
				}
			}
		}

		var long []string
		for i := range 300 {
			long = append(long, fmt.Sprintf("You have the key for Z%dx.", i))
		}
		got := rewrite(t, a, toOld, options, strings.Join(long, " "))[0][0].Text
		if strings.Count(got, " Z") < 300 || !strings.Contains(got, "Z0x") || !strings.HasSuffix(got, "Z299x.") || !strings.Contains(got, "Thou hast") {
			t.Errorf("a long line lost text, or was not rewritten: %s", got)
		}

		checkDrafts(t, w, a)
		checkPhrasing(t, w, a)

		lines := []string{"You have the key for Bo.", "Is it 7?", "And you have a horse. Is it 12? Is it a horse for Al?", "猫"}
		options.NBest = 2
		for _, options.Sample = range []bool{false, true} {
			before := w.Live()
			together := rewrite(t, a, toOld, options, lines...)
			for i, line := range lines {
				near := cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) < 1e-4 })
				if diff := cmp.Diff(rewrite(t, a, toOld, options, line)[0], together[i], near); diff != "" {
					t.Errorf("%q differs in a batch: %s", line, diff)
				}
			}
			if w.Live() != before {
				t.Errorf("rewriting leaked %d tensors", w.Live()-before)
			}
		}
	})
}

func TestUnseenWordsSurviveAModelThatWouldDropThem(t *testing.T) {
	var pairs []model.Pair
	for filler := range strings.FieldsSeq("well so now right look see oh") {
		pairs = append(pairs, slices.Repeat([]model.Pair{model.NewPair(toOld, "We go "+filler+" home.", "We go home.")}, 4)...)
	}
	torchtest.Run(t, func(w *libtorch.Worker) {
		a := trained(t, w, pairs, 100)
		options := agent.Options{Beam: 2, Protect: protect.Rules{Released: protect.Numbers}}
		if got := rewrite(t, a, toOld, options, "We go 42 home.")[0][0].Text; got != "We go home." {
			t.Errorf("the model should drop the third word, but wrote %q", got)
		}
		options.KeepUnseen = true
		if got := rewrite(t, a, toOld, options, "We go 42 home.")[0][0].Text; !strings.Contains(got, "42") {
			t.Errorf("42 is lost from %q", got)
		}
	})
}

func TestOnlyNumbersThatTheStyleRespellsMayChange(t *testing.T) {
	pairs := slices.Repeat([]model.Pair{model.NewPair(toOld, "I have 2 keys.", "I have two keys.")}, 5)
	pairs = append(pairs, model.NewPair(toOld, "12 I have keys.", "I have keys."))
	torchtest.Run(t, func(w *libtorch.Worker) {
		a := trained(t, w, pairs, 100)
		options := agent.OptionsFrom(config.Default())
		if got := rewrite(t, a, toOld, options, "I have 2 keys.")[0][0].Text; got != "I have 2 keys." {
			t.Errorf("with numbers protected, got %q", got)
		}
		options.Protect.Released = protect.Numbers
		got := agent.Best(rewrite(t, a, toOld, options, "I have 2 keys.", "12 I have keys."))
		if got[0] != "I have two keys." || !strings.Contains(got[1], "12") {
			t.Errorf("got %q", got)
		}
	})
}

func TestExplainedWordsSpellTheRewriteAndTheSource(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		a := trained(t, w, ruleBasedPairs(), 60)
		lines := []string{"  And you have the key for Zed.", "", strings.Repeat("And you have no bread (\"Zed\").\t", 12) + "Is it 7?"}
		rewrites, err := a.Rewrite(t.Context(), toOld, lines, agent.Options{NBest: 2, Explain: true, KeepUnseen: true})
		if err != nil {
			panic(err)
		}
		for i, line := range lines {
			for _, rewrite := range rewrites[i] {
				var written, read string
				for _, word := range rewrite.Words {
					if word.Change != agent.Removed {
						written += word.Before + word.Text
					}
					if word.Change != agent.Added {
						read += word.Text
					}
				}
				if squeezed := strings.NewReplacer(" ", "", "\t", "").Replace; written != rewrite.Text || squeezed(read) != squeezed(line) {
					t.Errorf("%q to %q is explained as %q to %q", line, rewrite.Text, read, written)
				}
			}
		}
	})
}

// Every read makes the host wait for a GPU. Drafts spare a lone sentence most of them, and a batch shares the rest.
func checkDrafts(t *testing.T, w *libtorch.Worker, a *agent.Agent) {
	const words = 8 // of each output
	lines := []string{"You have the key for Bo.", "And you have no bread for Al.", "You have a horse for Cy."}
	run := func(options agent.Options, lines ...string) (outputs []string, reads int) {
		reads = w.Trace(func() { outputs = agent.Best(rewrite(t, a, toOld, options, lines...)) })["read"]
		return outputs, reads
	}
	for _, batch := range [][]string{lines[:1], lines} {
		want, plainReads := run(agent.Options{NoDrafts: true}, batch...)
		if got, reads := run(agent.Options{}, batch...); !slices.Equal(got, want) || plainReads != words || reads > words/2 {
			t.Errorf("drafts gave %q in %d reads, and plain search %q in %d", got, reads, want, plainReads)
		}
	}
	for _, options := range []search.Options{{}, {Beam: 4}, {Sample: true, Temperature: 0.1}} {
		if _, reads := run(agent.Options{Options: options}, slices.Repeat(lines, 4)...); 8*reads > 12*words {
			t.Errorf("%+v: %d reads for %d words, want at most one in eight", options, reads, 12*words)
		}
	}
}

// A style whose text is all like the model's second choice puts that first, after a save too, and only in that style.
func checkPhrasing(t *testing.T, w *libtorch.Worker, a *agent.Agent) {
	const line = "You have the key for Bo."
	options, folder := agent.Options{Beam: 4, NBest: 4, LengthPenalty: 1, Strength: 10}, t.TempDir()
	plain, loud := rewrite(t, a, toOld, options, line)[0], rewrite(t, a, toLoud, options, line)
	defer a.LearnPhrasing(nil)
	a.LearnPhrasing([]model.Pair{model.NewPair(toOld, line, plain[1].Text), model.NewPair(toOld, line, plain[1].Text+" Amen.")})
	err := a.Save(folder)
	loaded, loadErr := agent.Load(w, folder)
	if err != nil || loadErr != nil {
		t.Error(err, loadErr)
		return
	}
	if diff := cmp.Diff(loud, rewrite(t, loaded, toLoud, options, line)); diff != "" {
		t.Errorf("another style changed: %s", diff)
	}
	options.NBest = 1
	for strength, want := range map[float64]string{0: plain[0].Text, 10: plain[1].Text} {
		options.Strength = strength
		if got := rewrite(t, loaded, toOld, options, line)[0]; len(got) != 1 || got[0].Text != want {
			t.Errorf("strength %v gave %v, want %q", strength, got, want)
		}
	}
}
