package editor_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"restyle/pkg/editor"
	"restyle/pkg/text"
)

// The second style is a cipher of the first, and the two are drawn apart. No other word has a swapped one's neighbours.
func TestTheEditorFindsACipherAndKeepsTheRest(t *testing.T) {
	cipher := strings.NewReplacer("You have", "Thou hast", " often", " oft", "doesn't", "doth not")
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[random.IntN(len(all))]
	}
	var lines [2][]string
	for i := range 800 {
		line := pick("You have lost|We often found|She doesn't want|They sold") + pick(" a | my | the ") + pick("horse|key|bread|cloak") + pick(" again.| today.|.")
		if i%2 == 1 {
			line = cipher.Replace(line)
		}
		lines[i%2] = append(lines[i%2], line)
	}
	e, err := editor.New(t.Context(), text.TokenizeStyles(lines))
	if err != nil {
		t.Fatal(err)
	}
	for _, plain := range []string{"You have lost my Zither.", "We often found a cloak again.", "She doesn't want my key today.", "They sold the horse."} {
		versions := [2]string{plain, cipher.Replace(plain)}
		for style, line := range versions {
			if got := text.Detokenize(e.Rewrite(text.Tokenize(line), style)); got != versions[1-style] {
				t.Errorf("%q became %q, want %q", line, got, versions[1-style])
			}
		}
	}
}
