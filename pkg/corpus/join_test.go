package corpus_test

import (
	"slices"
	"testing"

	"restyle/pkg/corpus"
)

func TestSeveralCorporasTextJoinsOneStyleOfARun(t *testing.T) {
	c := &corpus.Corpus{
		Tasks:    []*corpus.Task{{From: "a/legal", To: "a/loud"}, {From: "b/legal", To: "b/polite"}},
		Unpaired: map[string][]string{"a/legal": {"Halt."}, "b/legal": {"Desist."}},
	}
	if err := c.Join([]corpus.Direction{{From: "legal", To: "plain"}}, nil); err != nil {
		t.Fatal(err)
	}
	if got := c.Unpaired["legal"]; !slices.Equal(got, []string{"Halt.", "Desist."}) {
		t.Errorf("the style has %q", got)
	}
}
