package sweep

import (
	"math"
	"slices"
	"testing"

	"restyle/pkg/config"
	"restyle/pkg/pipeline"
	"restyle/pkg/train"
)

// search fills a sweep with trials that a function scores.
func search(t *testing.T, design Design, score func(point map[string]any) float64) *State {
	s := &State{Design: design}
	space, err := s.Check(config.Default())
	for err == nil && len(s.Trials) < s.Design.Trials {
		var trial *Trial
		if trial, err = s.suggest(space); trial == nil {
			break
		}
		trial.State, trial.Score, s.Trials = Done, new(score(trial.Point)), append(s.Trials, trial)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNoSearchTriesAPointTwice(t *testing.T) {
	for _, way := range []string{"grid", "random", "tpe"} {
		space := map[string]any{"sos.k": []any{1, 2, 3}, "model": map[string]any{"width": []any{8, 10}}}
		if way != "grid" {
			space["model"] = map[string]any{"width": map[string]any{"min": 8, "max": 10}}
		}
		var points []string
		for _, trial := range search(t, Design{Space: space, Search: way, Trials: 50}, func(map[string]any) float64 { return 0 }).Trials {
			points = append(points, describe(trial.Point))
		}
		if slices.Sort(points); len(points) != 6 || len(slices.Compact(points)) != 6 || points[0] != "model.width=10 sos.k=1" {
			t.Errorf("%s tried %v", way, points)
		}
	}
}

func TestTPEClosesInOnThePeak(t *testing.T) {
	space := map[string]any{"train.learning_rate": map[string]any{"min": 1e-5, "max": 1, "log": true}, "sos.k": []any{1, 2, 3}}
	means := map[string]float64{}
	for _, way := range []string{"random", "tpe"} {
		for _, trial := range search(t, Design{Space: space, Search: way, Trials: 60}, func(point map[string]any) float64 {
			return float64(point["sos.k"].(int)) - math.Abs(math.Log10(point["train.learning_rate"].(float64))+3)
		}).Trials[30:] {
			means[way] += *trial.Score / 30
		}
	}
	if means["tpe"] < means["random"]+0.6 { // the peak is 3, and the mean of the whole space 0.7
		t.Errorf("the later trials' mean scores are %v", means)
	}
}

func TestOnlyTheBestThirdPassARung(t *testing.T) {
	s := new(State)
	validated := func(stage string, step int, score float64) pipeline.StageEvent {
		return pipeline.StageEvent{Stage: stage, Kind: train.Validated, Step: step, Steps: 800, Score: &score}
	}
	for i, c := range []struct {
		score float64
		falls bool
	}{{5, false}, {1, false}, {4, true}, {6, false}, {6, false}, {5.5, true}, {7, false}} {
		trial := new(Trial)
		s.Trials = append(s.Trials, trial)
		if s.falls(trial, validated("reverse", 200, -float64(i))) || s.falls(trial, validated("base", 100, -float64(i))) {
			t.Errorf("trial %d fell before a rung", i)
		}
		if got := s.falls(trial, validated("base", 200, c.score)); got != c.falls {
			t.Errorf("trial %d, with %v, fell: %v", i, c.score, got)
		}
		if s.falls(trial, validated("agent a-to-b", 200, -float64(i))) {
			t.Errorf("trial %d fell in a second stage", i)
		}
	}
}
