package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/config"
	"restyle/pkg/fault"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLaterWins(t *testing.T) {
	file := write(t, "seed: 2\nthreads: 3\nmodel: {width: 64, layers: 3}\ndata:\n  targets: [Plain, fr.CA]\nlog:\n")
	t.Setenv("RESTYLE_SEED", "4")
	t.Setenv("RESTYLE_MODEL_LAYERS", "5")
	t.Setenv("RESTYLE_TOKEN", "not a setting")
	s, err := config.Load([]string{"atts2s", file}, []string{"seed=6", "train.max_time=90s", "train.steps=auto"})
	if err != nil {
		t.Fatal(err)
	}
	got := []any{s.Model.Kind, s.Model.Width, s.Threads, s.Model.Layers, s.Seed, s.Train.MaxTime, s.Train.Steps, s.Data.Targets}
	if diff := cmp.Diff([]any{"atts2s", 64, 3, 5, 6, 90 * time.Second, 0, []string{"Plain", "fr.CA"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsNameTheKeyAndTheNearest(t *testing.T) {
	for document, want := range map[string]string{
		"train: {learning_rat: 1}":               `unknown key "train.learning_rat": did you mean train.learning_rate?`,
		"dropout: 0.1":                           "did you mean model.dropout?",
		"device: cudo":                           `device cannot be "cudo": did you mean cuda?`,
		"seed: 1.5":                              "whole number",
		"seed: [1, 2]":                           "single value",
		"seed:":                                  "seed cannot be",
		"model: {dropout: 2}":                    "greatest valid value is 0.9",
		"model: {width: 33}":                     "even",
		"train: {max_time: 5}":                   "such as 90s",
		"train: {clip: .nan}":                    "use a number",
		"mat: {enabled: maybe}":                  "true or false",
		"extends: mats":                          "did you mean mast?",
		"model: {outputs: separate}":             "only the model.kind atts2s",
		"{extends: quick, base: {method: none}}": "nothing would be trained",
		"seed: 1\nseed: 2":                       "line 2",
		"a: b: c":                                "mine.yaml",
	} {
		_, err := config.Load([]string{write(t, document)}, nil)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %s", document, err, want)
		}
	}
}

func TestPresetsLoadAndSurviveBeingWritten(t *testing.T) {
	for _, preset := range config.Presets() {
		s, err := config.Load([]string{preset}, []string{"data.targets=a, b"})
		if err != nil {
			t.Fatal(err)
		}
		document, _ := s.YAML()
		again, err := config.Load([]string{"smoke", write(t, string(document))}, nil)
		if diff := cmp.Diff(s, again); err != nil || diff != "" {
			t.Error(preset, err, diff)
		}
	}
}

func TestOnlyShapingSettingsCountAsChanges(t *testing.T) {
	s, err := config.Default().With("test", map[string]any{"device": "cpu", "threads": 1, "log.level": "debug", "store": "x", "train.save_every": "1s", "seed": 9})
	if diff := cmp.Diff([]string{"seed was 1 and is now 9"}, s.Changes(config.Default())); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for key := range config.Default().Shaping() {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("docs/settings.md lacks %s", key)
		}
	}
}
