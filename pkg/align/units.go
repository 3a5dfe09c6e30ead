package align

import (
	"strings"
	"unicode/utf8"

	"restyle/pkg/document"
	"restyle/pkg/text"
)

// Unit is what is aligned: a sentence, or a line.
type Unit struct {
	Text string
	Line int // where it, or its paragraph, starts in its file
}

// Lines takes each line that is not blank as a unit.
func Lines(lines []string) (units []Unit) {
	for i, line := range lines {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			units = append(units, Unit{line, i + 1})
		}
	}
	return units
}

// Sentences splits prose. In hard-wrapped text a paragraph runs on to the next blank line.
func Sentences(lines []string) (units []Unit) {
	all, wrapped := Lines(lines), document.IsWrapped(lines)
	for start, end := 0, 0; start < len(all); start = end {
		for end = start + 1; wrapped && end < len(all) && all[end].Line == all[end-1].Line+1; {
			end++
		}
		for _, sentence := range text.Sentences(join(all[start:end])) {
			units = append(units, Unit{sentence, all[start].Line})
		}
	}
	return units
}

// AreSegments reports whether each line is a unit already, such as a verse or a sentence.
func AreSegments(lines []string) bool {
	const longestMean = 250 // characters
	all, length := Lines(lines), 0
	for _, line := range all {
		length += utf8.RuneCountInString(line.Text)
	}
	return !document.IsWrapped(lines) && length < longestMean*len(all)
}

func join(units []Unit) string {
	var joined strings.Builder
	for i, unit := range units {
		if i > 0 && !text.Unspaced([]string{unit.Text}) {
			joined.WriteByte(' ')
		}
		joined.WriteString(unit.Text)
	}
	return joined.String()
}
