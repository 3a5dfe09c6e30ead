package text_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// show marks a token's joins with +.
func show(tokens []text.Token) string {
	var shown []string
	for _, token := range tokens {
		plus := map[bool]string{true: "+"}
		shown = append(shown, plus[token.Join&text.JoinLeft != 0]+token.Text+plus[token.Join&text.JoinRight != 0])
	}
	return strings.Join(shown, "|")
}

func TestTokenize(t *testing.T) {
	for line, want := range map[string]string{
		`He said ("don't").`:                `He|said|(+|"+|don|+'t|+"|+)|+.`,
		"My lord ?":                         "My|lord|?",
		"A well-known $1,000.50, at 10:30.": "A|well-known|$+|1,000.50|+,|at|10:30|+.",
		"l'homme":                           "l|+'+|homme",
		"a  b\tc":                           "a|+  +|b|+\t+|c",
		"猫がGoを 書く。":                         "+猫+|+が+|Go|+を+|+ +|+書+|+く+|+。+",
		"นั่ง":                              "+นั่+|+ง+",
		"हिन्दी cafe\u0301 👩‍👩‍👧":            "हिन्दी|cafe\u0301|👩‍👩‍👧",
		"See https://a.test/x?y=1, a@b.test": "See|https://a.test/x?y=1|+,|a@b.test",
	} {
		if got := show(text.Tokenize(line)); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestTokenizingIsReversible(t *testing.T) {
	pieces := []string{
		" ", " ", " ", "\t", "\u00a0", "\u3000", "\r", "a", "Zo", "7", ".", ",", "'", "’", "-", `"`, "(", "猫", "。", "ー", "ก", "ั", "\u0301",
		"\u200d", "👍", "🏽", "é", "ب", "\u0600", "\ufffd", "_", "@", "a@b.c", "x://y", "/",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var line strings.Builder
		for range random.IntN(9) {
			line.WriteString(pieces[random.IntN(len(pieces))])
		}
		tokens := text.Tokenize(line.String())
		if got := text.Detokenize(tokens); got != line.String() {
			t.Fatalf("%q came back as %q, from %q", line.String(), got, show(tokens))
		}
	}
}

func TestRespelling(t *testing.T) {
	for word, want := range map[string][text.Cases]string{
		"élan": {"élan", "Élan", "ÉLAN"}, "McCoy": {"mccoy", "McCoy", "MCCOY"}, "LORD": {"lord", "Lord", "LORD"},
		"iPad": {"iPad", "Ipad", "IPAD"}, "I": {"i", "I", "I"}, "42": {"42", "42", "42"},
	} {
		for in := range text.Case(text.Cases) {
			if got := (text.Token{Text: word}).In(in).Text; got != want[in] {
				t.Errorf("%s in case %d is %s, want %s", word, in, got, want[in])
			}
		}
	}
}

func TestLines(t *testing.T) {
	var got []string
	var failure error
	for line, err := range text.Lines(strings.NewReader("\ufeffone\r\n\ntwo\rtoo\ncaf\xe9\nnever"), "in.txt") {
		if failure = err; err == nil {
			got = append(got, line)
		}
	}
	if diff := cmp.Diff([]string{"one", "", "two\rtoo"}, got); diff != "" {
		t.Error(diff)
	}
	if !fault.IsInput(failure) || !strings.Contains(failure.Error(), "in.txt, line 4") {
		t.Errorf("got %v, want an error at line 4", failure)
	}
}

func TestCarriageReturnsEndLinesWhenNothingElseDoes(t *testing.T) {
	for _, count := range []int{3, 500_000} {
		lines := 0
		for line, err := range text.Lines(strings.NewReader(strings.Repeat("one\r", count)), "in.txt") {
			if lines++; line != "one" || err != nil {
				t.Fatalf("line %d is %.20q, %v", lines, line, err)
			}
		}
		if lines != count {
			t.Errorf("%d lines, want %d", lines, count)
		}
	}
}
