package judge

import (
	"slices"

	"restyle/pkg/corpus"
)

// Text is what a judge learns from, and what its own accuracy is measured on, for each of two styles.
type Text struct {
	Styles [2]string   `json:"styles"`
	Learnt [2][]string `json:"learnt"`
	Tested [2][]string `json:"tested"`
}

// A judge is tested on a fifth of its text, but about this many lines of a style at most. It reads no more than mostLines.
const testedShare, mostTested, mostLines = 0.2, 1000, 100_000

// FromLines divides the lines of two styles.
func FromLines(styles [2]string, lines map[string][]string) Text {
	t := Text{Styles: styles}
	for style, name := range styles {
		own := corpus.SampleLines(lines[name], mostLines)
		for _, line := range own {
			t.add(style, line, isTested(line, len(own)))
		}
	}
	return t
}

// FromRows divides rows that have references. A source and its reference stay together, or the one would give
// the other away.
func FromRows(direction corpus.Direction, rows []corpus.Row) Text {
	t := Text{Styles: [2]string{direction.From, direction.To}}
	rows = corpus.Sample(rows, mostLines)
	for _, row := range rows {
		if tested := isTested(row.Source, len(rows)); len(row.References) > 0 {
			t.add(0, row.Source, tested)
			t.add(1, row.References[0], tested)
		}
	}
	return t
}

func isTested(line string, of int) bool {
	return corpus.FingerprintOf("tested "+line).Position() < min(testedShare, mostTested/float64(of))
}

func (t *Text) add(style int, line string, tested bool) {
	if tested {
		t.Tested[style] = append(t.Tested[style], line)
	} else {
		t.Learnt[style] = append(t.Learnt[style], line)
	}
}

// HoldOut takes a share of a style's lines from training, by their hash, unless that would be too few for a judge.
func HoldOut(lines []string, share float64) (learnt, judged []string) {
	const leastLines = 20
	for _, line := range lines {
		if corpus.FingerprintOf("judged "+line).Position() < share {
			judged = append(judged, line)
		} else {
			learnt = append(learnt, line)
		}
	}
	if len(judged) < leastLines || learnt == nil {
		return lines, nil
	}
	return learnt, judged
}

// Enough reports whether a judge can both learn from the text and be tested on it.
func (t Text) Enough() bool {
	const leastLearnt, leastTested = 12, 2
	fewer := func(least int) func([]string) bool { return func(lines []string) bool { return len(lines) < least } }
	return !slices.ContainsFunc(t.Learnt[:], fewer(leastLearnt)) && !slices.ContainsFunc(t.Tested[:], fewer(leastTested))
}
