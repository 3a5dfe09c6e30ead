package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// abbreviation matches the end of a piece that is likelier to be an initial or a title than a sentence's last word.
var abbreviation = regexp.MustCompile(`(?:^|\PL)(?:[A-HJ-Z]|Mrs?|Ms|Dr|Prof|St|Mme|Mlle|vs|e\.g|i\.e)\.\s*$`)

// Sentences splits a paragraph by Unicode's rules, but not after an initial or a common title, nor before a small letter.
func Sentences(paragraph string) (sentences []string) {
	const longestAbbreviation = 16
	start, state := 0, -1
	for rest := paragraph; rest != ""; {
		var piece string
		piece, rest, state = uniseg.FirstSentenceInString(rest, state)
		next, _ := utf8.DecodeRuneInString(rest)
		goesOn := unicode.IsLower(next) || abbreviation.MatchString(piece[max(0, len(piece)-longestAbbreviation):])
		if end := len(paragraph) - len(rest); rest == "" || !goesOn {
			if sentence := strings.TrimSpace(paragraph[start:end]); sentence != "" {
				sentences = append(sentences, sentence)
			}
			start = end
		}
	}
	return sentences
}
