package protect

import (
	"slices"
	"strings"

	"restyle/pkg/text"
)

func isTag(token text.Token) bool { return token.Text == string(tagMask) }

// isOddSpace holds for tabs, no-break spaces and the like, but not for a line break, which a model may have learnt.
func isOddSpace(token text.Token) bool {
	return token.Text != " " && token.IsSpace() && !strings.Contains(token.Text, "\n")
}

func isLifted(token text.Token) bool { return isTag(token) || isOddSpace(token) }

// Lift takes odd spaces, and the masks of tags and emphasis, out of a sentence, so that a model reads plain prose. If the words would not
// be the same without them, as when one is within a word, it returns the sentence as it is.
func Lift(tokens []text.Token) []text.Token {
	if !slices.ContainsFunc(tokens, isLifted) {
		return tokens
	}
	plain := slices.Clone(tokens)
	for i, token := range plain {
		if isTag(token) {
			plain[i].Text = ""
		} else if isOddSpace(token) {
			plain[i].Text = " "
		}
	}
	bare := text.Tokenize(strings.Join(strings.FieldsFunc(text.Detokenize(plain), func(c rune) bool { return c == ' ' }), " "))
	if len(bare) == 0 || !slices.EqualFunc(bare, slices.DeleteFunc(slices.Clone(tokens), isLifted), func(a, b text.Token) bool { return a.Text == b.Text }) {
		return tokens
	}
	return bare
}

// Lower puts what Lift took out of a source into its rewrite, around the same words or those that took their place.
// from gives each token's position in the output, or -1. It gives nil if no word is left between two tags that had some.
func Lower(source, output []text.Token) (lowered []text.Token, from []int) {
	bare, done, words, lastTag, lastPlace := Lift(source), 0, 0, 0, -1
	writeUpTo := func(end int) {
		for ; done < end; done++ {
			lowered, from = append(lowered, output[done]), append(from, done)
		}
	}
	if len(bare) < len(source) {
		edits := text.Diff(bare, output)
		for i, token := range source {
			if !isLifted(token) {
				words++
				continue
			}
			if i > 0 && !text.Spaced(source[i-1], token) && token.Join&text.JoinRight == 0 { // the join was its neighbour's
				token.Join = text.JoinLeft
			}
			// One at either end goes around all that is added there.
			at := text.Shift(edits, words, words == len(bare) || words > 0 && token.Join == text.JoinRight)
			if isTag(token) && at <= lastPlace && words > lastTag {
				return nil, nil
			} else if isTag(token) {
				lastTag, lastPlace = words, at
			}
			writeUpTo(at)
			if isTag(token) || len(lowered) > 0 && !lowered[len(lowered)-1].IsSpace() && (at >= len(output) || !output[at].IsSpace()) {
				lowered, from = append(lowered, token), append(from, -1)
			}
		}
	}
	writeUpTo(len(output))
	return lowered, from
}
