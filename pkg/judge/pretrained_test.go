package judge_test

import (
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/judge"
	"restyle/pkg/metric"
	"restyle/pkg/pretrained/pretrainedtest"
)

func TestPretrainedJudgesAgreeWithHuggingFace(t *testing.T) {
	expected := pretrainedtest.Read(t)
	var sources, rewrites []string
	for _, pair := range expected.Pairs {
		sources, rewrites = append(sources, pair[0]), append(rewrites, pair[1])
	}
	torchtest.Run(t, func(w *libtorch.Worker) {
		var scores metric.Scores
		panel, err := judge.Pretrained{Meaning: pretrainedtest.Path("bert"), Fluency: pretrainedtest.Path("gpt2")}.Open(t.Context(), w)
		if err == nil {
			err = panel.Assess(t.Context(), &scores, rewrites, sources)
		}
		if err != nil {
			panic(err)
		}
		want := []float64{expected.Models["bert"].Score, expected.Models["gpt2"].Score}
		torchtest.Close(t, "meaning and perplexity", []float64{*scores.Meaning, *scores.LMPerplexity}, want, 1e-5)
		if err := panel.Assess(t.Context(), &scores, []string{""}, []string{""}); err != nil || scores.LMPerplexity != nil {
			t.Errorf("a blank line has the perplexity %v, and the error %v", scores.LMPerplexity, err)
		}
	})
}
