package protect

import (
	"slices"
	"strings"
	"unicode"

	"restyle/pkg/text"
)

// isPlain holds for a term that stays in view. Hiding a word that the model knows would confuse it about those around.
func isPlain(term string) bool {
	return !strings.ContainsFunc(term, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(" -'’", c)
	})
}

// Terms marks the bytes of a masked line that belong to the user's terms. It is nil if there are none.
func (g *Guard) Terms(line string) (marked []bool) {
	for _, f := range g.finders {
		if !f.users {
			continue
		}
		for _, span := range f.find(line) {
			if marked == nil {
				marked = make([]bool, len(line))
			}
			for at := span[0]; at < span[1]; at++ {
				marked[at] = true
			}
		}
	}
	return marked
}

// Pinned marks those of a sentence's tokens that Lift leaves and that hold a marked byte. The marks begin at its start.
func Pinned(tokens []text.Token, marked []bool) (pinned []bool) {
	at, lifted := 0, len(Lift(tokens)) < len(tokens)
	for i, token := range tokens {
		if i > 0 && text.Spaced(tokens[i-1], token) {
			at++
		}
		if at += len(token.Text); !lifted || !isLifted(token) {
			pinned = append(pinned, slices.Contains(marked[at-len(token.Text):at], true))
		}
	}
	return pinned
}

// Restore undoes the edits that change, move or part pinned tokens. Where an edit swaps word for word, the other words stay.
func Restore(source, output []text.Token, pinned []bool) (restored []text.Token) {
	if !slices.Contains(pinned, true) {
		return output
	}
	edits, lost, done := text.Diff(source, output), map[string]bool{}, 0
	for _, e := range edits {
		for at := e.Start; at < e.End; at++ {
			lost[source[at].Key()] = lost[source[at].Key()] || pinned[at]
		}
	}
	for _, e := range edits {
		removed, added := source[e.Start:e.End], output[e.ReplStart:e.ReplEnd]
		parts := e.Start > 0 && e.Start == e.End && e.End < len(source) && pinned[e.Start-1] && pinned[e.End]
		moves := slices.ContainsFunc(added, func(t text.Token) bool { return lost[t.Key()] })
		if !parts && !moves && !slices.Contains(pinned[e.Start:e.End], true) {
			continue
		}
		restored, done = append(restored, output[done:e.ReplStart]...), e.ReplEnd
		for i, token := range removed {
			if len(added) == len(removed) && !pinned[e.Start+i] && !lost[added[i].Key()] {
				token = added[i]
			}
			restored = append(restored, token)
		}
	}
	return append(restored, output[done:]...)
}
