package metric_test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"restyle/pkg/metric"
)

func TestScoresEqualSacreBLEU(t *testing.T) {
	var cases []struct {
		Hypotheses []string
		References [][]string
		Scores     []struct {
			metric.Options
			BLEU, ChrF float64
		}
	}
	data, err := os.ReadFile("testdata/sacrebleu.json")
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the fixtures", err)
	}
	for i, c := range cases {
		for _, want := range c.Scores {
			got := metric.Score(c.Hypotheses, nil, metric.ByLine(c.References...), want.Options)
			if math.Abs(*got.BLEU-want.BLEU) > 1e-9 || math.Abs(*got.ChrF-want.ChrF) > 1e-9 {
				t.Errorf("case %d: BLEU %v and chrF %v, want %+v", i, *got.BLEU, *got.ChrF, want)
			}
		}
	}
}

func TestAutoCountsCharactersOfUnspacedScripts(t *testing.T) {
	for line, want := range map[string]metric.Tokenizer{"猫が座っている。": metric.Characters, "แมวนั่งอยู่": metric.Characters, "The cat 猫 sat down.": metric.WMT} {
		got := metric.Score([]string{line}, nil, [][]string{{line}}, metric.Options{Tokenizer: metric.Auto})
		if got.Tokenizer != want || math.Abs(*got.BLEU-100) > 1e-9 || got.SelfBLEU != nil {
			t.Errorf("%s: BLEU %v with %s, want 100 with %s", line, *got.BLEU, got.Tokenizer, want)
		}
	}
}
