package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// class is what a piece of a line is made of.
type class uint8

const (
	word     class = iota
	mark           // punctuation, a symbol, an emoji, or a clitic such as 's
	unspaced       // one character of a script that is written without spaces
	space
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tibetan, unicode.Yi, unicode.Javanese, unicode.Balinese,
	{R16: []unicode.Range16{{Lo: 0x3001, Hi: 0x30ff, Stride: 1}, {Lo: 0xff01, Hi: 0xff9f, Stride: 1}}}, // their punctuation
}

// These private-use characters stand for whole words that are hidden from a model.
const (
	FirstMask = '\uf6e0'
	Masks     = 8
)

// address matches a URL or an e-mail address, which stays in one piece.
var address = regexp.MustCompile(`^(?:[a-z]+://[!-~]*[\w/=]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)`)

// Tokenize splits a line of any script into tokens, from which Detokenize gives the same line back.
func Tokenize(line string) []Token {
	tokens := make([]Token, 0, len(line)/4+1)
	mayHoldAddress := strings.Contains(line, "://") || strings.Contains(line, "@")
	previous, inWord := space, false // inWord: the marks just read hang on a word to their left
	for rest := line; rest != ""; {
		size, class := nextPiece(rest, previous, mayHoldAddress)
		token := Token{Text: rest[:size]}
		rest = rest[size:]
		switch {
		case class == space && token.Text == " " && len(tokens) > 0 && previous != unspaced && startsSpaced(rest):
			previous, inWord = space, false
			continue
		case class == space || class == unspaced:
			token.Join, inWord = JoinLeft|JoinRight, false
		case class == mark && inWord:
			token.Join = JoinLeft
		case previous == mark:
			tokens[len(tokens)-1].Join |= JoinRight
		case previous == word: // only an address can touch another word
			token.Join = JoinLeft
		}
		tokens = append(tokens, token)
		previous, inWord = class, inWord || class == word
	}
	return tokens
}

// Unspaced reports whether most letters of the lines belong to scripts that are written without spaces.
func Unspaced(lines []string) bool {
	balance := 0
	for _, line := range lines {
		for _, r := range line {
			if class := classOf(r); class == unspaced {
				balance++
			} else if class == word {
				balance--
			}
		}
	}
	return balance > 0
}

func startsSpaced(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return size > 0 && classOf(r) != unspaced
}

func classOf(r rune) class {
	switch {
	case r >= 'a' && r <= 'z':
		return word
	case unicode.IsSpace(r):
		return space
	case r >= 0xe00 && unicode.In(r, unspacedScripts...):
		return unspaced
	case r == '_' || r >= FirstMask && r < FirstMask+Masks || unicode.IsLetter(r) || unicode.IsNumber(r):
		return word
	default:
		return mark
	}
}

// nextPiece measures the piece that s starts with, in bytes.
func nextPiece(s string, previous class, mayHoldAddress bool) (int, class) {
	first, size := utf8.DecodeRuneInString(s)
	class := classOf(first)
	switch {
	case class == space:
		return len(s) - len(strings.TrimLeftFunc(s, unicode.IsSpace)), space
	case class == word:
		if mayHoldAddress && previous != word {
			const longestAddress = 2048
			if match := address.FindString(s[:min(len(s), longestAddress)]); match != "" {
				return len(match), word
			}
		}
		return wordLength(s), word
	case previous == word && (first == '\'' || first == '’'):
		// A short ending such as 's or 'll is a token. A longer one follows an elision, as in l'homme.
		if ending := wordLength(s[size:]); ending <= len("ll") {
			return size + ending, mark
		}
		return size, mark
	case first < utf8.RuneSelf:
		return size, class
	default:
		cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(s, -1)
		return len(cluster), class
	}
}

// wordLength measures a word, with its accents, its inner hyphens, and the separators inside a number.
func wordLength(s string) int {
	var last rune
	for i, r := range s {
		if classOf(r) != word {
			next, _ := utf8.DecodeRuneInString(s[i+1:])                     // read only after a one-byte separator
			attached := unicode.IsMark(r) || r == '\u200c' || r == '\u200d' // joiners, as in Persian
			hyphen := r == '-' && classOf(next) == word
			inNumber := strings.ContainsRune(".,:/", r) && unicode.IsDigit(last) && unicode.IsDigit(next)
			if i == 0 || !attached && !hyphen && !inNumber {
				return i
			}
		}
		last = r
	}
	return len(s)
}

// TokenizeAll tokenises lines that are to be kept, so it leaves no room to spare.
func TokenizeAll(lines []string) [][]Token {
	sentences := make([][]Token, len(lines))
	for i, line := range lines {
		sentences[i] = slices.Clone(Tokenize(line))
	}
	return sentences
}
