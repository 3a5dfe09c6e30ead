// Package pretrainedtest has tiny pretrained models for tests, and what Hugging Face's libraries make of them.
package pretrainedtest

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"restyle/pkg/hub"
)

// Real is the one model that tests download.
const Real = "google/flan-t5-small"

// Path is a tiny model's folder (t5, t5-tied, bert or gpt2), or another file of the fixtures.
func Path(name string) string {
	if _, err := os.Stat("pretrained"); err == nil { // in the bundle of make gpu-check
		return filepath.Join("pretrained", name)
	}
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "testdata", name)
}

// Pin names a tiny model or Real. It skips the test if Real is neither in the cache nor to be had.
func Pin(t *testing.T, name string) hub.Pin {
	if name != Real {
		return hub.Pin{Name: Path(name)}
	}
	m, err := hub.Open(t.Context(), hub.Pin{Name: name, Revision: "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"}, "t5")
	if err != nil && (strings.Contains(err.Error(), "cannot be reached") || strings.Contains(err.Error(), "HF_HUB_OFFLINE")) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return hub.Pin{Name: m.Folder}
}

// Expected is what testdata/make_models.py recorded.
type Expected struct {
	Lines  []string
	Pairs  [][2]string
	Models map[string]struct {
		IDs         [][]int     // of Lines
		Logits      [][]float64 // a sample of those of each pair
		Likelihoods []float64
		Score       float64 // a judge's, of the pairs
	}
}

// Read reads it.
func Read(t *testing.T) (e Expected) {
	if err := hub.ReadJSON(Path("expected.json"), &e); err != nil {
		t.Fatal(err)
	}
	return e
}
