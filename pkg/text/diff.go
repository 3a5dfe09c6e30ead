package text

import (
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Diff lists the edits that make one sentence of another. It compares the tokens' text, and not their spacing.
func Diff(before, after []Token) []lcs.Diff { return lcs.DiffLines(texts(before), texts(after)) }

// Shift is where the gap before a position lies after the edits: within an edit, in proportion. Words that are added
// right there come after it, unless it is to be late.
func Shift(edits []lcs.Diff, position int, late bool) int {
	next := sort.Search(len(edits), func(i int) bool { return edits[i].End >= position })
	if next < len(edits) && edits[next].Start <= position {
		e := edits[next]
		if e.Start == e.End && late {
			return e.ReplEnd
		}
		length := max(1, e.End-e.Start)
		return e.ReplStart + ((position-e.Start)*(e.ReplEnd-e.ReplStart)+(length-1)/2)/length
	} else if next == 0 {
		return position
	}
	return position + edits[next-1].ReplEnd - edits[next-1].End
}

func texts(tokens []Token) []string {
	all := make([]string, len(tokens))
	for i, token := range tokens {
		all[i] = token.Text
	}
	return all
}
