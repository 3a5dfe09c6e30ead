package restyle

import (
	"context"
	"slices"

	"restyle/pkg/align"
	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Alignment is the pairs that two versions of a text share, and the number of units in each.
type Alignment struct {
	Pairs []align.Pair
	Unit  string // line or sentence
	Units [2]int
}

// AlignFiles pairs the units of two text files. unit is line, sentence or auto, which takes lines if both files
// already have a verse or a sentence on each.
func AlignFiles(ctx context.Context, paths [2]string, unit string) (a Alignment, err error) {
	if !slices.Contains([]string{"auto", "line", "sentence"}, unit) {
		return a, fault.Inputf("unknown unit %q: use sentence, line or auto", unit)
	}
	var lines [2][]string
	for side, path := range paths {
		if lines[side], err = text.ReadLines(path); err != nil {
			return a, err
		}
	}
	split := align.Sentences
	if a.Unit = "sentence"; unit == "line" || unit == "auto" && align.AreSegments(lines[0]) && align.AreSegments(lines[1]) {
		a.Unit, split = "line", align.Lines
	}
	var units [2][]align.Unit
	for side, path := range paths {
		if units[side] = split(lines[side]); len(units[side]) == 0 {
			return a, fault.Inputf("%s holds no text", path)
		}
		a.Units[side] = len(units[side])
	}
	a.Pairs, err = align.Align(ctx, units)
	return a, err
}
