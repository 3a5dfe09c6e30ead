package metric

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Tokenizer is how BLEU splits a line, under sacreBLEU's name for it.
type Tokenizer string

// The tokenizers.
const (
	Auto       Tokenizer = "auto" // Characters if the references are written without spaces, else WMT
	WMT        Tokenizer = "13a"
	Spaces     Tokenizer = "none" // for text that is already tokenised
	Characters Tokenizer = "char"
)

// Options are the conventions of a score. The zero value gives sacreBLEU's defaults.
type Options struct {
	Lowercase bool
	Tokenizer Tokenizer
}

// Check refuses an unknown tokenizer.
func (o Options) Check() error {
	if !slices.Contains([]Tokenizer{"", Auto, WMT, Spaces, Characters}, o.Tokenizer) {
		return fault.Inputf("unknown tokenizer %q: use 13a, none, char or auto", o.Tokenizer)
	}
	return nil
}

// For settles Auto by the script of the texts.
func (o Options) For(texts [][]string) Options {
	switch {
	case o.Tokenizer == Auto && text.Unspaced(slices.Concat(texts...)):
		o.Tokenizer = Characters
	case o.Tokenizer == Auto || o.Tokenizer == "":
		o.Tokenizer = WMT
	}
	return o
}

func (o Options) fold(line string) string {
	switch {
	case !o.Lowercase:
		return line
	case strings.ContainsAny(line, "Σİ"): // the two letters whose small forms depend on more than a table
		return cases.Lower(language.Und).String(line)
	default:
		return strings.ToLower(line)
	}
}

// isSpace is white space as Python has it, which includes the four ASCII separators.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// characters gives one symbol for each character that is not white space.
func characters(line string, symbols []uint64) []uint64 {
	for _, r := range line {
		if !isSpace(r) {
			symbols = append(symbols, uint64(r))
		}
	}
	return symbols
}

// words gives one symbol, a hash, for each token.
func (o Options) words(line string, symbols []uint64) []uint64 {
	line = strings.TrimRightFunc(o.fold(line), isSpace)
	switch o.Tokenizer {
	case Characters:
		return characters(line, symbols)
	case Spaces:
	default:
		line = spaceOut13a(line)
	}
	for token := range strings.FieldsFuncSeq(line, isSpace) {
		var symbol uint64
		for i := range len(token) {
			symbol = extend(symbol, uint64(token[i]))
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}

var markup = [][2]string{{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}}

// spaceOut13a puts spaces where mteval-v13a splits.
func spaceOut13a(line string) string {
	if strings.ContainsAny(line, "<\n&") {
		for _, pair := range markup {
			line = strings.ReplaceAll(line, pair[0], pair[1])
		}
	}
	spaced := append(make([]byte, 0, len(line)*3/2), ' ')
	for i := range len(line) {
		c := line[i]
		isMark := c > ' ' && c <= '~' && !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') && c != '\'' && c != '-' && !isStop(c)
		if isMark || c == '-' && i > 0 && isDigit(line[i-1]) {
			spaced = append(spaced, ' ', c, ' ')
		} else {
			spaced = append(spaced, c)
		}
	}
	// A stop or comma splits off unless digits are on both sides. Each pass takes pairs that do not overlap,
	// which decides runs of stops.
	spaced = splitPairs(append(spaced, ' '), true)
	return string(splitPairs(spaced, false))
}

func splitPairs(line []byte, stopIsSecond bool) []byte {
	out := make([]byte, 0, len(line)*3/2)
	for i := 0; i < len(line); i++ {
		switch a, last := line[i], i+1 == len(line); {
		case !last && stopIsSecond && isStop(line[i+1]) && !isDigit(a):
			out = append(out, a, ' ', line[i+1], ' ')
			i++
		case !last && !stopIsSecond && isStop(a) && !isDigit(line[i+1]):
			out = append(out, ' ', a, ' ', line[i+1])
			i++
		default:
			out = append(out, a)
		}
	}
	return out
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isStop(c byte) bool  { return c == '.' || c == ',' }
