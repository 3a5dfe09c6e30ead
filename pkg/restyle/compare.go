package restyle

import (
	"slices"

	"restyle/pkg/corpus"
	"restyle/pkg/metric"
)

// Comparison is a paired bootstrap test of one run's final BLEU against the first run's.
type Comparison struct {
	Run              string `json:"run"`
	Baseline         string `json:"baseline"`
	corpus.Direction        // empty for the mean over the tasks that the two share
	metric.Difference
}

// Compare tests each run of Evaluate's results against the first, on each task with references that they share.
func Compare(results []Result) (comparisons []Comparison) {
	var runs [][]Result
	for _, r := range results {
		if r.counts == nil {
			continue
		}
		if len(runs) == 0 || runs[len(runs)-1][0].order != r.order {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], r)
	}
	for _, own := range runs[min(1, len(runs)):] {
		var ours, theirs [][]metric.BLEUCounts
		c := Comparison{Run: own[0].Run, Baseline: runs[0][0].Run}
		for _, r := range own {
			if i := slices.IndexFunc(runs[0], func(other Result) bool { return other.set == r.set }); i >= 0 {
				ours, theirs = append(ours, r.counts), append(theirs, runs[0][i].counts)
				c.Direction, c.Difference = r.Direction, metric.PairedBootstrap(ours[len(ours)-1:], theirs[len(ours)-1:])
				comparisons = append(comparisons, c)
			}
		}
		if len(ours) > 1 {
			c.Direction, c.Difference = corpus.Direction{}, metric.PairedBootstrap(ours, theirs)
			comparisons = append(comparisons, c)
		}
	}
	return comparisons
}
