package document

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"restyle/pkg/text"
)

// Layout is a block taken apart.
type Layout struct {
	Prose string // on one line; empty if there is nothing to rewrite

	block                 Block
	leads, proses, trails []string
	joint                 string
}

// Layout parts a block's prose from the white space and the markers around it.
func (b Block) Layout() Layout {
	l := Layout{block: b, joint: " "}
	if b.Fixed {
		return l
	}
	for _, line := range b.Lines {
		lead := leadOf(line)
		prose := strings.TrimFunc(line[len(lead):], unicode.IsSpace)
		start := len(lead) + strings.Index(line[len(lead):], prose)
		l.leads, l.proses, l.trails = append(l.leads, line[:start]), append(l.proses, prose), append(l.trails, line[start+len(prose):])
	}
	if len(b.Lines) > 1 && text.Unspaced(l.proses) {
		l.joint = ""
	}
	l.Prose = strings.Join(l.proses, l.joint)
	return l
}

// Lead is what comes before the prose.
func (l Layout) Lead() string {
	if l.Prose == "" {
		return strings.Join(l.block.Lines, "\n")
	}
	return l.leads[0]
}

// With is the block with other prose, on as many lines. Each line breaks at the word where it did, or at what took
// that word's place. Prose too short for the lines is not used.
func (l Layout) With(prose string) string {
	if prose == l.Prose {
		return strings.Join(l.block.Lines, "\n")
	} else if len(l.proses) == 1 {
		return l.leads[0] + prose + l.trails[0]
	}
	var before []string
	var ends []int
	for _, line := range l.proses {
		before = append(before, strings.Split(line, l.joint)...)
		ends = append(ends, len(before))
	}
	after := strings.Split(prose, l.joint)
	if len(after) < len(ends) {
		return l.With(l.Prose)
	}
	lines, edits, start := make([]string, len(ends)), lcs.DiffLines(before, after), 0
	for i, end := range ends {
		end = min(max(text.Shift(edits, end, true), start+1), len(after)-(len(ends)-1-i))
		lines[i], start = l.leads[i]+strings.Join(after[start:end], l.joint)+l.trails[i], end
	}
	return strings.Join(lines, "\n")
}
