package text_test

import (
	"fmt"
	"io"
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
		read := func(r io.Reader) (lines []string) {
			for line, err := range text.Lines(r, "") {
				lines = append(lines, fmt.Sprint(line, err))
			}
			return lines
		}
		whole, trickled := read(strings.NewReader(data)), read(iotest.OneByteReader(strings.NewReader(data)))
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
