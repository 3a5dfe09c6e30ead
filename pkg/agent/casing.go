package agent

import (
	"slices"
	"strings"
	"unicode"

	"restyle/pkg/text"
)

type casing string

const (
	noCapitals casing = "none"
	mixedCase  casing = "mixed"
	shouting   casing = "capitals"
)

// shouts holds for words in capitals alone, but not for a lone acronym.
func shouts(line string) bool {
	words := 0
	for word := range strings.FieldsSeq(line) {
		if text.IsNumber(word) {
			continue
		}
		if strings.ContainsFunc(word, unicode.IsLower) {
			return false
		} else if strings.ContainsFunc(word, unicode.IsUpper) {
			words++
		}
	}
	return words > 1
}

// usual respells a source whose capitals the agent would not know what to do with. It is nil for any other.
func (e experience) usual(source []text.Token) []text.Token {
	line := text.Detokenize(source)
	if odd := e.Casing == noCapitals && strings.ContainsFunc(line, unicode.IsUpper) || e.Casing == mixedCase && shouts(line); !odd {
		return nil
	}
	respelt, first := slices.Clone(source), e.Casing == mixedCase
	for i, token := range respelt {
		if isWord(token.Text) && !text.IsNumber(token.Text) && !strings.Contains(token.Text, "_") {
			if respelt[i].Text = strings.ToLower(token.Text); first {
				respelt[i], first = respelt[i].In(text.Title), false
			}
		}
	}
	return respelt
}

// recase gives a rewrite of a respelt source the capitals of the original.
func recase(original, output []text.Token) []text.Token {
	output = slices.Clone(output)
	if shouts(text.Detokenize(original)) {
		for i, token := range output {
			if !text.IsNumber(token.Text) && !strings.Contains(token.Text, "_") {
				output[i].Text = strings.ToUpper(token.Text)
			}
		}
		return output
	}
	from, to := 0, 0
	keepUpTo := func(end int) {
		for ; to < end; from, to = from+1, to+1 {
			if strings.ContainsFunc(original[from].Text, unicode.IsUpper) {
				output[to].Text = original[from].Text
			}
		}
	}
	for _, edit := range text.Diff(text.Folded(original), text.Folded(output)) {
		keepUpTo(edit.ReplStart)
		if from, to = edit.End, edit.ReplEnd; edit.Start < edit.End && to > edit.ReplStart && original[edit.Start].Case() != text.Lower {
			output[edit.ReplStart] = output[edit.ReplStart].In(original[edit.Start].Case())
		}
	}
	keepUpTo(len(output))
	if original[0].Case() == text.Title && output[0].Case() == text.Lower && !text.IsNumber(output[0].Text) && !strings.Contains(output[0].Text, "_") {
		output[0] = output[0].In(text.Title)
	}
	return output
}
