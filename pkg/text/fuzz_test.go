package text_test

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"restyle/pkg/text"
)

func FuzzSplittingLosesNothing(f *testing.F) {
	f.Add("Mr. Li paid 3.5%. See No. 4 at a@b.example!\r 猫が座る。Next")
	f.Fuzz(func(t *testing.T, line string) {
		if text.CheckEncoding(line, "", 0) == nil && (text.Detokenize(text.Tokenize(line)) != line || strings.Join(text.Segments(line), "") != line) {
			t.Fatalf("%q changed", line)
		}
	})
}

func FuzzLinesDoNotDependOnHowBytesArrive(f *testing.F) {
	f.Add("a\rb\r\nc\n\nd")
	f.Add("a\rb\rc\rd\re\r\nf\r")
	f.Fuzz(func(t *testing.T, data string) {
		var whole, trickled []string
		for line := range text.Lines(strings.NewReader(data), "") {
			whole = append(whole, line)
		}
		for line := range text.Lines(iotest.OneByteReader(strings.NewReader(data)), "") {
			trickled = append(trickled, line)
		}
		if !slices.Equal(whole, trickled) {
			t.Fatalf("%q is %q or %q", data, whole, trickled)
		}
	})
}

func TestSentences(t *testing.T) {
	got := text.Sentences(`Dr. Li left at 3 p.m. on Friday. See No. 5, e.g. Table 2! "Why?" he asked. A stray` + "\rReturn. 好。猫。")
	want := []string{"Dr. Li left at 3 p.m. on Friday.", "See No. 5, e.g. Table 2!", `"Why?" he asked.`, "A stray\rReturn.", "好。", "猫。"}
	if !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}
