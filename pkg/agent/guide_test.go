package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/protect"
	"restyle/pkg/text"
)

// The model learns to keep "cold" three times in four, so only the guide makes it change the style.
func TestStrengthTradesContentForStyle(t *testing.T) {
	var pairs []model.Pair
	var lines [2][]string
	for i := range 200 {
		dish := []string{"soup", "tea", "bread", "rice", "fish"}[i%5]
		versions := [2]string{fmt.Sprintf("the %s was cold", dish), fmt.Sprintf("the %s was tasty", dish)}
		for slot, line := range versions {
			target := line
			if lines[slot] = append(lines[slot], line); i%4 == 0 {
				target = versions[1-slot]
			}
			pairs = append(pairs, model.NewPair(model.Towards(1-slot), line, target))
		}
	}
	torchtest.Run(t, func(w *libtorch.Worker) {
		a, options := trained(t, w, pairs, 150), agent.OptionsFrom(config.Default())
		a.GuideBy(text.TokenizeStyles(lines))
		folder, toGood := t.TempDir(), corpus.Direction{From: "bad", To: "good"}
		if err := a.Save(folder); err != nil {
			panic(err)
		}
		a, err := agent.Load(w, folder)
		if err != nil {
			panic(err)
		}
		for _, options.Beam = range []int{1, 4} {
			for strength, want := range map[float64][]string{0: {"the tea was cold", "the ümit was cold"}, 2: {"the tea was tasty", "the ümit was tasty"}} {
				options.Strength = strength
				if got := agent.Best(rewrite(t, a, toGood, options, "the tea was cold", "the ümit was cold")); !slices.Equal(got, want) {
					t.Errorf("strength %v with a beam of %d gave %q, want %q", strength, options.Beam, got, want)
				}
			}
		}
	})
}

// Only the bad style has the placeholder. Dropping it is the likeliest rewrite, and undoing that would give back the input.
func TestAGuideChoosesAmongRewritesThatKeepWhatIsProtected(t *testing.T) {
	const source, want = "cold tea _num_", "tasty tea _num_"
	var pairs []model.Pair
	for i := range 200 {
		target := []string{"cold tea", "cold tea", "cold tea", want}[i%4]
		pairs = append(pairs, model.NewPair(model.Towards(1), source, target))
	}
	good := []string{"tasty tea", "tasty tea", "tea", "cold tea"}
	torchtest.Run(t, func(w *libtorch.Worker) {
		a, options := trained(t, w, pairs, 150), agent.OptionsFrom(config.Default())
		a.GuideBy(text.TokenizeStyles([2][]string{slices.Repeat([]string{source}, 80), slices.Repeat(good, 20)}))
		toGood := corpus.Direction{From: "bad", To: "good"}
		if got := rewrite(t, a, toGood, options, source)[0][0].Text; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want both the new style and the placeholder", got)
		}
		options.Protect.Released = protect.All
		if got := rewrite(t, a, toGood, options, source)[0][0].Text; strings.Contains(got, "_num_") {
			t.Errorf("with nothing protected, %q keeps the placeholder", got)
		}
	})
}
