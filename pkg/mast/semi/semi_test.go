package semi

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

var toOld = corpus.Direction{From: "new", To: "old"}

func TestRoutesAreDrawnByWeightAndTakeTurns(t *testing.T) {
	d, counts := newDraws([]float64{1, 3, 4}, 7), make([]int, 3)
	for index := range 8000 {
		route, turn := d.at(index)
		if turn != counts[route] {
			t.Fatalf("batch %d is turn %d of its route, want %d", index, turn, counts[route])
		}
		counts[route]++
	}
	for route, want := range []float64{1000, 3000, 4000} {
		if math.Abs(float64(counts[route])-want) > 150 {
			t.Errorf("drawn %v times", counts)
		}
	}
	route, turn := newDraws([]float64{1, 3, 4}, 7).at(5000) // as a resumed run asks
	if again, sameTurn := d.at(5000); again != route || sameTurn != turn {
		t.Error("a batch's route depends on what was asked before")
	}
}

func TestAdvantagesByHand(t *testing.T) {
	// The gaps are 1 and 7, whose root mean square is 5.
	if got := advantages([]float64{-1, -2, -10, -3}); !slices.Equal(got, []float32{0.2, -0.2, -1.4, 1.4}) {
		t.Error(got)
	}
}

// outcome is a probe's log-likelihood, and the greedy rewrite of its source.
type outcome struct {
	logLikelihood float64
	rewrite       string
}

// trained takes almost nothing but one route.
func trained(t *testing.T, kind string, d Data, s config.Semi, probe model.Pair) (before, after outcome) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		settings := config.Model{Kind: kind, Width: 16, Layers: 1, Vocabulary: 100}
		forward, _ := agent.New(w, settings, append(d.Examples(s), probe))
		var reverse *agent.Agent
		if s.RoundTrip > 0 {
			reverse, _ = agent.New(w, settings, d.ReverseExamples(s))
		}
		s.Pairs, s.Stretch = 1e-9, 1
		plan := config.Network{Optimizer: "adamw", LearningRate: 0.01, Batch: 32, Steps: 80}.Train(time.Hour)
		objective, plan := Objective(forward, reverse, d, s, plan, 1)
		try := func() outcome {
			rewrites, _ := forward.Rewrite(context.Background(), probe.Direction, []string{text.Detokenize(probe.Source)}, agent.Options{})
			return outcome{forward.Model.Prepare([]model.Pair{probe}, model.Layout{}).LogLikelihoods().Item(), agent.Best(rewrites)[0]}
		}
		before = try()
		encoder := nn.Values(forward.Model.Encoder())[0].Floats()
		if _, err := train.Run(context.Background(), w, train.Job{Settings: plan, Folder: t.TempDir()}, objective); err != nil {
			t.Error(err)
		}
		if same := slices.Equal(encoder, nn.Values(forward.Model.Encoder())[0].Floats()); same != (s.Denoising > 0 || s.RoundTrip > 0 && s.Reward == 0) {
			t.Errorf("%s with %+v: the task's encoder is unchanged: %v", kind, s, same)
		}
		after = try()
	})
	return before, after
}

func TestEveryRouteTeachesEveryModel(t *testing.T) {
	wanted := model.NewPair(toOld, "you", "thou")
	d := Data{
		Pairs:  []model.Pair{model.NewPair(toOld, "you", "ye"), wanted},
		Source: text.TokenizeAll(strings.Fields(strings.Repeat("you ", 16))),
		Target: text.TokenizeAll(strings.Fields(strings.Repeat("thou ", 16))),
	}
	backTranslated := d
	backTranslated.BackTranslated = []model.Pair{wanted}
	for _, kind := range []string{"copy", "atts2s"} {
		if _, after := trained(t, kind, backTranslated, config.Semi{BackTranslation: 1}, wanted); after.logLikelihood < -0.1 {
			t.Errorf("%s: back-translation left its pair at %v", kind, after)
		}
		denoised := model.NewPair(corpus.Direction{From: "old", To: "old"}, "thou", "thou")
		if before, after := trained(t, kind, d, config.Semi{Denoising: 1}, denoised); after.logLikelihood < before.logLikelihood/4 {
			t.Errorf("%s: denoising took the target text from %v to %v", kind, before, after)
		}
		if before, after := trained(t, kind, d, config.Semi{RoundTrip: 1, Fluency: 1}, wanted); after != before {
			t.Errorf("%s: with no reward, round trips took the way there from %v to %v", kind, before, after)
		}
	}
}

func TestTheRewardTeachesTheWayThere(t *testing.T) {
	// Nothing but the language model says which word the target style leaves out.
	for _, want := range []string{"well", "go"} {
		wanted, d := model.NewPair(toOld, "well go", want), Data{Pairs: []model.Pair{model.NewPair(toOld, "well go", "well go")}}
		for range 32 {
			d.Source, d.Target = append(d.Source, wanted.Source), append(d.Target, wanted.Target)
		}
		for _, kind := range []string{"copy", "atts2s"} {
			if _, after := trained(t, kind, d, config.Semi{RoundTrip: 1, Reward: 1, Fluency: 1}, wanted); after.rewrite != want {
				t.Errorf("%s writes %q, want %q", kind, after.rewrite, want)
			}
		}
	}
}
