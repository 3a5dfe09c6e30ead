package sos_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/config"
	"restyle/pkg/mast/sos"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

var (
	accuracy = [][]float64{{0, 0.6, 0.9, 0.7}, {0.6, 0, 0.8, 1}, {0.9, 0.8, 0, 0.8}, {0.7, 1, 0.8, 0}}
	bleu     = []float64{30, 10, 50, 40}
	nearly   = cmpopts.EquateApprox(0, 1e-12)
)

func TestScoresMatchArithmeticByHand(t *testing.T) {
	s := sos.New(0.25, accuracy, bleu)
	want := sos.SOS{
		Alpha: 0.25, Accuracy: accuracy, Performance: []float64{0.5, 0, 1, 0.75},
		Similarity: [][]float64{{0, 1, 0, 2.0 / 3}, {1, 0, 0.5, 0}, {0, 1, 0, 1}, {1, 0, 2.0 / 3, 0}},
	}
	if diff := cmp.Diff(want, s, nearly); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]float64{0.25, 0.75, 0.25*2/3 + 0.75*0.75}, []float64{s.Score(0, 1), s.Score(0, 2), s.Score(0, 3)}, nearly); diff != "" {
		t.Error(diff)
	}
}

func TestNeighbours(t *testing.T) {
	equal := [][]float64{{0, 0.9, 0.9}, {0.9, 0, 0.9}, {0.9, 0.9, 0}}
	for name, c := range map[string]struct {
		scores   sos.SOS
		agent, k int
		want     []int
	}{
		"similarity alone":  {sos.New(1, accuracy, bleu), 0, 2, []int{1, 3}},
		"performance alone": {sos.New(0, accuracy, bleu), 0, 2, []int{2, 3}},
		"never itself":      {sos.New(0, accuracy, bleu), 2, 1, []int{3}},
		"k of n or more":    {sos.New(0.5, accuracy, bleu), 1, 9, []int{0, 2, 3}},
		"equal scores":      {sos.New(0.5, equal, []float64{7, 7, 7}), 1, 1, []int{0}},
		"one task":          {sos.New(0.5, [][]float64{{0}}, []float64{7}), 0, 2, nil},
	} {
		if got := c.scores.Neighbours(c.agent, c.k); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestRandomNeighboursAreEvenlySpread(t *testing.T) {
	var chosen [4]int
	for seed := range uint64(3000) {
		for _, j := range sos.Random(1, 2, []uint64{text.Seed(seed, "a"), text.Seed(seed, "b"), text.Seed(seed, "c"), text.Seed(seed, "d")}) {
			chosen[j]++
		}
	}
	if others := []int{chosen[0], chosen[2], chosen[3]}; chosen[1] > 0 || slices.Min(others) < 1900 || slices.Max(others) > 2100 {
		t.Errorf("chosen %v times, want about 2,000 for all but the second", chosen)
	}
}

func TestClassifierSeparatesOnlyStylesThatDiffer(t *testing.T) {
	style := func(pronoun string, from, to int) (sentences [][]text.Token) {
		for i := from; i < to; i++ {
			sentences = append(sentences, text.Tokenize(fmt.Sprintf("And w%d %s saw w%d.", i%7, pronoun, i)))
		}
		return sentences
	}
	for other, want := range map[string]float64{"you": 1, "thou": 0.5} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			network, learnt := config.Default().SOS.Classifier, text.Styles{style("thou", 0, 100), style(other, 0, 100)}
			c, job := sos.NewClassifier(w, network, learnt), train.Job{Settings: network.Train(time.Hour), Folder: t.TempDir()}
			_, err := train.Run(context.Background(), w, job, c.Objective(learnt, network.Batch, 1))
			if got := c.Accuracy(text.Styles{style("thou", 100, 114), style(other, 100, 128)}); err != nil || !cmp.Equal(got, want, nearly) {
				t.Errorf("thou against %s: the accuracy is %v (%v), want %v", other, got, err, want)
			}
		})
	}
}
