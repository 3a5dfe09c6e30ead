package metric

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Resamples is how many sets the bootstrap draws.
const Resamples = 1000

// Difference is how much higher one system's BLEU is than another's, on the same lines.
type Difference struct {
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"` // to High: the 95% interval
	High       float64 `json:"high"`
	P          float64 `json:"p"` // how often chance would give one at least as large, in either direction
}

// PairedBootstrap compares the mean BLEU over several sets, for each of which both systems have the same lines.
// It resamples lines, so it says nothing of what another seed would give.
func PairedBootstrap(system, baseline [][]BLEUCounts) Difference {
	meanDifference := func(choose func(lines int) []int) (difference float64) {
		for set := range system {
			var ours, theirs BLEUCounts
			for _, line := range choose(len(system[set])) {
				ours.add(system[set][line])
				theirs.add(baseline[set][line])
			}
			difference += (ours.score() - theirs.score()) / float64(len(system))
		}
		return difference
	}
	draw := func(lines int, line func(i int) int) []int {
		chosen := make([]int, lines)
		for i := range chosen {
			chosen[i] = line(i)
		}
		return chosen
	}
	observed := meanDifference(func(lines int) []int { return draw(lines, func(i int) int { return i }) })
	differences, asLarge := make([]float64, Resamples), 0
	for i := range differences {
		differences[i] = meanDifference(func(lines int) []int {
			// Sets of one size get the same draw, because tasks often share their sources, line for line.
			random := rand.New(rand.NewPCG(uint64(i), uint64(lines)))
			return draw(lines, func(int) int { return random.IntN(lines) })
		})
		if math.Abs(differences[i]-observed) >= math.Abs(observed) {
			asLarge++
		}
	}
	slices.Sort(differences)
	const tail = Resamples / 40
	return Difference{observed, differences[tail], differences[Resamples-1-tail], float64(asLarge+1) / (Resamples + 1)}
}
