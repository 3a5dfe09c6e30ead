package retrieval_test

import (
	"testing"

	"restyle/pkg/model/retrieval"
	"restyle/pkg/text"
)

func TestTemplateTakesTheMarkersOfTheMostSimilarSentence(t *testing.T) {
	// Each opinion occurs twice in one style and never in the other, so its salience is (2+1)/(0+1).
	index := retrieval.NewIndex(text.TokenizeStyles([2][]string{
		{"the soup was cold", "cold soup today", "our waiter is rude", "rude waiter again"},
		{"the soup was tasty", "tasty soup today", "our waiter is kind", "kind waiter again"},
	}), 3)
	for _, c := range []struct {
		source string
		to     int
		want   string
	}{
		{"Ada's soup was cold!", 1, "Ada's soup was tasty!"},
		{"a cold waiter", 1, "a kind waiter"},
		{"a kind waiter and tasty tea", 0, "a rude waiter and tea"},
		{"no opinion", 0, "no opinion"},
	} {
		if got := text.Detokenize(index.Fill(text.Tokenize(c.source), c.to)); got != c.want {
			t.Errorf("%q became %q, want %q", c.source, got, c.want)
		}
	}
}
