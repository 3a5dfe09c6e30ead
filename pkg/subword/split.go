package subword

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Space stands for a space at the start of a unigram model's piece.
const Space = "▁"

func newSplitter(p *part) (func(string) []string, error) {
	if p == nil {
		p = &part{Type: "Sequence"}
	}
	prefixed := (p.PrefixSpace == nil || *p.PrefixSpace) && p.PrependScheme != "never"
	switch p.Type {
	case "Sequence":
		return chainSplitters(p.Pretokenizers)
	case "WhitespaceSplit":
		return strings.Fields, nil
	case "BertPreTokenizer":
		return splitForBERT, nil
	case "Metaspace":
		return func(s string) []string { return splitBeforeSpaces(s, prefixed) }, nil
	case "ByteLevel":
		return func(s string) []string { return splitForGPT2(s, prefixed) }, nil
	default:
		return nil, unsupported("pre-tokenizer", p.Type)
	}
}

func chainSplitters(parts []*part) (func(string) []string, error) {
	if len(parts) == 0 {
		return func(s string) []string { return []string{s} }, nil
	}
	first, err := newSplitter(parts[0])
	if err != nil {
		return nil, err
	}
	rest, err := chainSplitters(parts[1:])
	return func(s string) (words []string) {
		for _, word := range first(s) {
			words = append(words, rest(word)...)
		}
		return words
	}, err
}

func splitBeforeSpaces(s string, prefixed bool) []string {
	words := strings.Split(strings.ReplaceAll(s, " ", Space), Space)
	for i := range words {
		if i > 0 || prefixed && words[0] != "" {
			words[i] = Space + words[i]
		}
	}
	return words
}

func splitForBERT(s string) []string {
	var spaced strings.Builder
	for _, r := range s {
		if unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

const whiteSpace = `\t-\r\x{85}\pZ`

var gpt2Word = regexp.MustCompile(`^(?:'(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+| ?[^` + whiteSpace + `\pL\pN]+|[` + whiteSpace + `]+)`)

// byteLetters spell each byte as a visible character: itself, or else the next from U+0100.
var byteLetters = func() (letters [256]rune) {
	next := rune(len(letters))
	for b := range rune(len(letters)) {
		if letters[b] = b; b <= ' ' || b > '~' && b < '¡' || b == '\u00ad' {
			letters[b], next = next, next+1
		}
	}
	return letters
}()

func splitForGPT2(s string, prefixed bool) (words []string) {
	if prefixed && !strings.HasPrefix(s, " ") {
		s = " " + s
	}
	for s != "" {
		word := gpt2Word.FindString(s)
		if _, last := utf8.DecodeLastRuneInString(word); trimLeft(word) == "" && last < len(word) && len(word) < len(s) {
			word = word[:len(word)-last] // the last of several spaces belongs to what follows
		}
		letters := make([]rune, len(word))
		for i, b := range []byte(word) {
			letters[i] = byteLetters[b]
		}
		words, s = append(words, string(letters)), s[len(word):]
	}
	return words
}
