// Package align finds which sentences of two versions of a text say the same. Both must tell it in the same order;
// either may merge sentences, or leave some out.
//
// A path through the two texts scores by how much likelier its shared words and lengths are than chance. Dynamic
// programming finds the best one near a chain of anchors, and again once that path has shown which words carry over.
package align

import (
	"context"
	"math"
)

// Pair is units that say the same.
type Pair struct {
	Texts [2]string `json:"texts"`
	Lines [2][]int  `json:"lines"` // of each unit
	Score float64   `json:"score"` // from 0, for no word in common, to 1
}

// span is the units from start up to end.
type span struct{ start, end int }

// bead is a span of each version.
type bead [2]span

// shapes are the numbers of units that a bead may take of each version. The first two are gaps.
var shapes = [][2]int{{1, 0}, {0, 1}, {1, 1}, {1, 2}, {2, 1}, {2, 2}, {1, 3}, {3, 1}, {2, 3}, {3, 2}, {1, 4}, {4, 1}}

const longestSpan = 4

// firstPriors is the log-odds of each shape against one and one, before any path has been seen.
func firstPriors() (priors []float64) {
	for _, shape := range shapes {
		priors = append(priors, -2*math.Abs(float64(shape[0]+shape[1]-2)))
	}
	return priors
}

// Align pairs the units of two versions, in order.
func Align(ctx context.Context, units [2][]Unit) (pairs []Pair, err error) {
	versions := newVersions(units)
	beads := anchors(versions)
	priors := firstPriors()
	for _, margin := range []int{8, 3, 2} {
		s := newSearch(versions, beads, margin)
		s.priors = priors
		if beads, priors, err = s.run(ctx); err != nil {
			return nil, err
		}
	}
	for i, b := range beads {
		// Among all the units of a long gap, some two look alike by chance. Real pairs come in runs.
		const leastAlone = 0.5
		pair := Pair{Score: similarity(versions, b)}
		inRun := i > 0 && follows(beads[i-1], b) || i+1 < len(beads) && follows(b, beads[i+1])
		if !inRun && pair.Score < leastAlone {
			continue
		}
		for side, s := range b {
			pair.Texts[side] = join(units[side][s.start:s.end])
			for _, unit := range units[side][s.start:s.end] {
				pair.Lines[side] = append(pair.Lines[side], unit.Line)
			}
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

func follows(first, second bead) bool {
	const mostSkipped = 2
	return second[0].start-first[0].end+second[1].start-first[1].end <= mostSkipped
}
