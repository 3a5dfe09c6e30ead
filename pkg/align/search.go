package align

import (
	"context"
	"math"
	"slices"
)

type search struct {
	versions        [2]*version
	band            []span
	priors          []float64                // of each shape
	ratio, variance float64                  // of the logarithm of a bead's second length over its first
	masks           [longestSpan][][2]uint64 // for the latest units of the first version: see compare
	masked          [longestSpan]span        // the units of the second version that each covers
	places          []uint64                 // by term: its bit in the unit being compared
}

func newSearch(versions [2]*version, beads []bead, margin int) *search {
	s := &search{versions: versions, band: band(beads, len(versions[0].terms), len(versions[1].terms), margin), places: make([]uint64, len(versions[0].counts))}
	versions[0].weigh(versions[1], 0, beads)
	versions[1].weigh(versions[0], 1, beads)
	const priorBeads, priorVariance = 5, 0.1
	for _, b := range beads {
		s.ratio += s.stretch(b) / float64(len(beads)+priorBeads)
	}
	s.variance = priorBeads * priorVariance / float64(len(beads)+priorBeads)
	for _, b := range beads {
		s.variance += math.Pow(s.stretch(b)-s.ratio, 2) / float64(len(beads)+priorBeads)
	}
	return s
}

func (s *search) stretch(b bead) float64 {
	const slack = 3 // words, since short sentences vary more
	return math.Log(float64(s.versions[1].words(b[1])+slack) / float64(s.versions[0].words(b[0])+slack))
}

// compare notes which terms a unit of the first version shares with each nearby one of the second, as a mask for each.
func (s *search) compare(unit int) {
	near := s.band[unit+1]
	for _, row := range s.band[unit+1 : min(unit+1+longestSpan, len(s.band))] {
		near = span{min(near.start, max(0, row.start-longestSpan)), max(near.end, row.end)}
	}
	for place, term := range s.versions[0].terms[unit] {
		s.places[term] = 1 << place
	}
	masks := s.masks[unit%longestSpan][:0]
	for _, terms := range s.versions[1].terms[near.start : near.end-1] {
		var both [2]uint64
		for place, term := range terms {
			if s.places[term] != 0 {
				both[0], both[1] = both[0]|s.places[term], both[1]|1<<place
			}
		}
		masks = append(masks, both)
	}
	for _, term := range s.versions[0].terms[unit] {
		s.places[term] = 0
	}
	s.masks[unit%longestSpan], s.masked[unit%longestSpan] = masks, near
}

// score is the log-odds of a bead, but for its shape's prior.
func (s *search) score(b bead) float64 {
	const freedom = 4
	first, second := b[0].end-b[0].start, b[1].end-b[1].start
	if first == 0 || second == 0 {
		return 0
	}
	var shared [2][longestSpan]uint64
	for i := range first {
		row := (b[0].start + i) % longestSpan
		for j, both := range s.masks[row][b[1].start-s.masked[row].start:][:second] {
			shared[0][i], shared[1][j] = shared[0][i]|both[0], shared[1][j]|both[1]
		}
	}
	miss := s.stretch(b) - s.ratio // scored by Student's t, whose tails allow for a free rendering
	total := -(freedom + 1) / 2.0 * math.Log1p(miss*miss/s.variance/freedom)
	for side, v := range s.versions {
		for unit := b[side].start; unit < b[side].end; unit++ {
			total += v.evidence(unit, shared[side][unit-b[side].start], s.versions[1-side].words(b[1-side])) / 2
		}
	}
	return total
}

// run finds the best path within the band, and returns its beads that are not gaps, and the priors that it suggests.
func (s *search) run(ctx context.Context) (beads []bead, priors []float64, err error) {
	var totals [longestSpan + 1][]float64 // of the latest rows
	taken := make([][]uint8, len(s.band)) // the shape of the last bead on the best path to each place
	ending := func(i, j int, shape [2]int) bead { return bead{{i - shape[0], i}, {j - shape[1], j}} }
	for i, row := range s.band {
		if err := context.Cause(ctx); err != nil {
			return nil, nil, err
		} else if i > 0 {
			s.compare(i - 1)
		}
		here := slices.Repeat([]float64{math.Inf(-1)}, row.end-row.start)
		if totals[i%len(totals)], taken[i] = here, make([]uint8, len(here)); i == 0 {
			here[0] = 0
		}
		for j := row.start; j < row.end; j++ {
			for n, shape := range shapes {
				b := ending(i, j, shape)
				if b[0].start < 0 || b[1].start < s.band[b[0].start].start || b[1].start >= s.band[b[0].start].end {
					continue
				}
				if total := totals[b[0].start%len(totals)][b[1].start-s.band[b[0].start].start] + s.priors[n] + s.score(b); total > here[j-row.start] {
					here[j-row.start], taken[i][j-row.start] = total, uint8(n)
				}
			}
		}
	}
	const priorBeads = 20
	counts := firstPriors()
	for n := range counts {
		counts[n] = priorBeads * math.Exp(counts[n])
	}
	for i, j := len(s.band)-1, len(s.versions[1].terms); i > 0 || j > 0; {
		n := taken[i][j-s.band[i].start]
		shape := shapes[n]
		if counts[n]++; shape[0] > 0 && shape[1] > 0 {
			beads = append(beads, ending(i, j, shape))
		}
		i, j = i-shape[0], j-shape[1]
	}
	for _, count := range counts {
		priors = append(priors, math.Log(count/counts[slices.Index(shapes, [2]int{1, 1})]))
	}
	slices.Reverse(beads)
	return beads, priors, nil
}
