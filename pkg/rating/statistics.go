package rating

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Result is what the raters made of one aspect. A figure that their answers cannot give is nil.
type Result struct {
	Aspect string   `json:"aspect"`
	Means  []Mean   `json:"means"`
	Kappa  *float64 `json:"kappa"` // Cohen's for two raters, Fleiss's for more
	Tests  []Test   `json:"tests"`
}

// Mean is one system's rating: the mean over samples of the mean over raters.
type Mean struct {
	System  string   `json:"system"`
	Mean    *float64 `json:"mean"`
	Samples int      `json:"samples"`
}

// Test is a two-tailed paired t-test of one system against an earlier one.
type Test struct {
	System     string   `json:"system"`
	Baseline   string   `json:"baseline"`
	Difference *float64 `json:"difference"`
	P          *float64 `json:"p"`
}

// Summarise gives a result for each aspect.
func (k Key) Summarise(raters []Ratings) (results []Result) {
	for _, aspect := range Aspects {
		answers := map[string][]float64{}
		for _, rater := range raters {
			for id, value := range rater[aspect] {
				answers[id] = append(answers[id], float64(value))
			}
		}
		result := Result{Aspect: aspect, Kappa: kappa(answers, len(raters))}
		for system, name := range k.Systems {
			var own []float64
			for _, ids := range k.Samples {
				if values := answers[ids[system]]; values != nil {
					own = append(own, stat.Mean(values, nil))
				}
			}
			result.Means = append(result.Means, Mean{name, finite(stat.Mean(own, nil)), len(own)})
			for baseline := range system {
				result.Tests = append(result.Tests, k.test(answers, system, baseline))
			}
		}
		results = append(results, result)
	}
	return results
}

func (k Key) test(answers map[string][]float64, system, baseline int) Test {
	var gaps []float64
	for _, ids := range k.Samples {
		if own, other := answers[ids[system]], answers[ids[baseline]]; own != nil && other != nil {
			gaps = append(gaps, stat.Mean(own, nil)-stat.Mean(other, nil))
		}
	}
	mean, deviation := stat.MeanStdDev(gaps, nil)
	test, n := Test{System: k.Systems[system], Baseline: k.Systems[baseline], Difference: finite(mean)}, float64(len(gaps))
	if deviation > 1e-9 { // less is rounding
		test.P = new(2 * distuv.StudentsT{Sigma: 1, Nu: n - 1}.CDF(-math.Abs(mean)/deviation*math.Sqrt(n)))
	}
	return test
}

// kappa is over the rows that every rater answered.
func kappa(answers map[string][]float64, raters int) *float64 {
	counts, rows, agreeing := make([][scale + 1]float64, raters), 0.0, 0.0
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		if values := answers[id]; len(values) == raters {
			rows++
			for rater, value := range values {
				counts[rater][int(value)]++
				for _, other := range values[:rater] {
					if other == value {
						agreeing++
					}
				}
			}
		}
	}
	chance := 0.0
	for value := range counts[0] {
		pooled := 0.0
		for _, own := range counts {
			pooled += own[value] / rows / float64(raters)
		}
		if raters == 2 {
			chance += counts[0][value] / rows * counts[1][value] / rows
		} else {
			chance += pooled * pooled
		}
	}
	return finite((agreeing/rows/float64(raters*(raters-1)/2) - chance) / (1 - chance))
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
