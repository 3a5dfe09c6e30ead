package protect

import (
	"slices"
	"strings"

	"restyle/pkg/text"
)

func isTag(token text.Token) bool { return token.Text == string(tagMask) }

// Lift takes the masks of tags and emphasis out of a sentence, so that a model reads plain prose. If the words would not
// be the same without them, as when one is within a word, it returns the sentence as it is.
func Lift(tokens []text.Token) []text.Token {
	if !slices.ContainsFunc(tokens, isTag) {
		return tokens
	}
	bare := text.Tokenize(strings.TrimSpace(strings.ReplaceAll(text.Detokenize(tokens), string(tagMask), "")))
	if len(bare) == 0 || !slices.EqualFunc(bare, slices.DeleteFunc(slices.Clone(tokens), isTag), func(a, b text.Token) bool { return a.Text == b.Text }) {
		return tokens
	}
	return bare
}

// Lower puts what Lift took out of a source into its rewrite, around the same words or those that took their place.
// from gives each token's position in the output, or -1. It gives nil if no word is left between two tags that had some.
func Lower(source, output []text.Token) (lowered []text.Token, from []int) {
	bare, done, words, lastTag := Lift(source), 0, 0, -1
	writeUpTo := func(end int) {
		for ; done < end; done++ {
			lowered, from = append(lowered, output[done]), append(from, done)
		}
	}
	if len(bare) < len(source) {
		edits := text.Diff(bare, output)
		for _, token := range source {
			if !isTag(token) {
				words++
				continue
			}
			// One at either end goes around all that is added there.
			at := text.Shift(edits, words, words == len(bare) || words > 0 && token.Join == text.JoinRight)
			if at <= done && lastTag >= 0 && words > lastTag {
				return nil, nil
			}
			writeUpTo(at)
			lowered, from, lastTag = append(lowered, token), append(from, -1), words
		}
	}
	writeUpTo(len(output))
	return lowered, from
}
