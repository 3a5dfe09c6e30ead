package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// These match the end of a piece that is likelier to be an initial or a title than a sentence's last word, and one that
// is so before a number.
var (
	abbreviation = regexp.MustCompile(`(?:^|\PL)(?:[A-HJ-Z]|Mrs?|Ms|Dr|Prof|St|Mme|Mlle|vs|cf|e\.g|i\.e)\.\s*$`)
	numbering    = regexp.MustCompile(`(?i)(?:^|\PL)(?:nos?|art|sec|fig|vol|ch|pp?|para|approx|ca|jan|feb|aug|sept?|oct|nov|dec)\.\s*$`)
)

// Segments splits a paragraph into sentences by Unicode's rules, but not after an initial, a common title or a stray
// carriage return, nor before a small letter. Each keeps the space after it, so together they are the paragraph.
func Segments(paragraph string) (segments []string) {
	const longestAbbreviation = 16
	if first := strings.IndexFunc(paragraph, mayEndSentence); first < 0 || first == len(paragraph)-1 {
		return []string{paragraph}
	}
	start, state := 0, -1
	for rest := paragraph; rest != ""; {
		var piece string
		piece, rest, state = uniseg.FirstSentenceInString(rest, state)
		next, _ := utf8.DecodeRuneInString(rest)
		ending := piece[max(0, len(piece)-longestAbbreviation):]
		goesOn := func() bool {
			return unicode.IsLower(next) || unicode.IsSpace(next) || strings.HasSuffix(piece, "\r") || abbreviation.MatchString(ending) ||
				unicode.IsDigit(next) && numbering.MatchString(ending)
		}
		if end := len(paragraph) - len(rest); rest == "" || !goesOn() {
			segments, start = append(segments, paragraph[start:end]), end
		}
	}
	return segments
}

func mayEndSentence(c rune) bool {
	return c == '.' || c == '!' || c == '?' || c == '\n' || c >= utf8.RuneSelf && !unicode.IsLetter(c)
}

// Sentences is Segments with no space around them.
func Sentences(paragraph string) (sentences []string) {
	for _, segment := range Segments(paragraph) {
		if sentence := strings.TrimSpace(segment); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}
