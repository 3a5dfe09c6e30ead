// Package text reads lines, splits them into tokens without loss, and numbers the tokens.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Join says on which sides a token touches its neighbour. One space separates tokens that do not.
type Join uint8

// The sides, and how many combinations of them there are.
const (
	JoinLeft Join = 1 << iota
	JoinRight
	Joins = 4
)

// Token is a word, a mark or a run of unusual white space. Marks carry the joins and words do not,
// so that a word is the same token wherever it stands.
type Token struct {
	Text string
	Join Join
}

// Tokens that Tokenize never makes, because their text is empty.
var (
	End     = Token{Join: JoinLeft}
	Start   = Token{Join: JoinRight}
	Unknown = Token{}
)

// Detokenize is the inverse of Tokenize.
func Detokenize(tokens []Token) string {
	var line strings.Builder
	for i, token := range tokens {
		if i > 0 && Spaced(tokens[i-1], token) {
			line.WriteByte(' ')
		}
		line.WriteString(token.Text)
	}
	return line.String()
}

// Covering finds, for each word, the first of the pieces that spell it. Both must spell the same text.
func Covering(words, pieces []Token) []int {
	ink := func(token Token) int { return len(strings.ReplaceAll(token.Text, " ", "")) }
	first, piece, ahead := make([]int, len(words)), 0, 0 // ahead: the bytes from that piece's start to the word's
	for i, word := range words {
		for piece+1 < len(pieces) && ahead >= ink(pieces[piece]) && (ahead > 0 || ink(word) > 0) {
			piece, ahead = piece+1, ahead-ink(pieces[piece])
		}
		first[i], ahead = piece, ahead+ink(word)
	}
	return first
}

// Spaced reports whether a space separates two neighbouring tokens.
func Spaced(left, right Token) bool { return left.Join&JoinRight == 0 && right.Join&JoinLeft == 0 }

// Key is what the token's spellings have in common: its text, composed and in lower case.
func (t Token) Key() string { return strings.ToLower(norm.NFC.String(t.Text)) }

// IsSpace holds for a run of white space.
func (t Token) IsSpace() bool { return strings.TrimSpace(t.Text) == "" }

// IsNumber holds for a word with a digit in it.
func IsNumber(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

// Folded is the tokens' keys, so that neither case nor spacing tells two sentences apart.
func Folded(tokens []Token) []Token {
	folded := make([]Token, len(tokens))
	for i, token := range tokens {
		folded[i].Text = token.Key()
	}
	return folded
}

// Case is a way to capitalise a word.
type Case int

// The ways, and their number.
const (
	Lower Case = iota
	Title
	Upper
	Cases = 3
)

// Case classes the token by its first letter, or as Upper if it has several capitals and no small letter.
func (t Token) Case() Case {
	first, size := utf8.DecodeRuneInString(t.Text)
	rest := t.Text[size:]
	switch {
	case !unicode.IsUpper(first):
		return Lower
	case !strings.ContainsFunc(rest, unicode.IsLower) && strings.ContainsFunc(rest, unicode.IsUpper):
		return Upper
	default:
		return Title
	}
}

// In respells the token in another case. In its own case it stays as it is, inner capitals and all.
func (t Token) In(c Case) Token {
	switch {
	case c == t.Case() || t.Text == "":
	case c == Lower:
		t.Text = strings.ToLower(t.Text)
	case c == Upper:
		t.Text = strings.ToUpper(t.Text)
	default:
		first, size := utf8.DecodeRuneInString(t.Text)
		t.Text = string(unicode.ToTitle(first)) + strings.ToLower(t.Text[size:])
	}
	return t
}

// MarshalText writes the joins as one digit, then the text.
func (t Token) MarshalText() ([]byte, error) {
	return append([]byte{'0' + byte(t.Join)}, t.Text...), nil
}

// UnmarshalText reads what MarshalText wrote.
func (t *Token) UnmarshalText(data []byte) error {
	if len(data) == 0 || data[0]-'0' >= Joins {
		return fmt.Errorf("%q is not a token", data)
	}
	*t = Token{Text: string(data[1:]), Join: Join(data[0] - '0')}
	return nil
}
