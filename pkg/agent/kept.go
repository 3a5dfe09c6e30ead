package agent

import (
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// kept is the tokens of a source that its rewrite must hold. The zero value requires nothing.
type kept struct {
	source    []text.Token
	positions []int
}

func newKept(source []text.Token, must func(text.Token) bool) kept {
	k := kept{source: source}
	for position, token := range source {
		if must(token) {
			k.positions = append(k.positions, position)
		}
	}
	return k
}

// firstMissing is the source position of the first required token that the output lacks, in any case, or -1.
func (k kept) firstMissing(output []text.Token) int {
	if len(k.positions) == 0 {
		return -1
	}
	written := make(map[string]int, len(output))
	for _, token := range output {
		written[token.Key()]++
	}
	for _, position := range k.positions {
		key := k.source[position].Key()
		if written[key]--; written[key] < 0 {
			return position
		}
	}
	return -1
}

// banned stops an output from ending, or copying on, past a required token that it has yet to write.
func (k kept) banned(lexicon text.Lexicon, prefix []int) []int {
	missing := k.firstMissing(lexicon.Tokens(prefix))
	if missing < 0 {
		return nil
	}
	earlier := map[string]bool{}
	for _, token := range k.source[:missing+1] {
		earlier[token.Key()] = true
	}
	banned := []int{search.End}
	for _, token := range k.source[missing+1:] {
		for in := range text.Case(text.Cases) {
			if id, found := lexicon.Find(token.In(in)); found && !earlier[token.Key()] {
				banned = append(banned, id)
			}
		}
	}
	return banned
}
