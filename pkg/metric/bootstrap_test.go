package metric_test

import (
	"math"
	"slices"
	"testing"

	"restyle/pkg/metric"
)

func TestPairedBootstrapOnCasesWorkedByHand(t *testing.T) {
	const right, wrong = "a b c d", "w x y z"
	counts := func(lines ...string) [][]metric.BLEUCounts {
		references := metric.ByLine(slices.Repeat([]string{right}, len(lines)))
		return [][]metric.BLEUCounts{slices.Collect(metric.CountBLEU(lines, references, metric.Options{}))}
	}
	// BLEU is the share of right lines. Where one line of two differs, resamples differ by 0, 50 and 100 with the
	// probabilities 1/4, 1/2 and 1/4: half of them are as far from the observed 50 as that is from 0.
	for name, c := range map[string]struct {
		system, baseline [][]metric.BLEUCounts
		want             metric.Difference
	}{
		"the same":        {counts(right, wrong), counts(right, wrong), metric.Difference{P: 1}},
		"one line better": {counts(right, right), counts(right, wrong), metric.Difference{Difference: 50, High: 100, P: 0.5}},
		"always worse":    {counts(wrong, wrong), counts(right, right), metric.Difference{Difference: -100, Low: -100, High: -100, P: 0.001}},
		"a mean of two":   {append(counts(right), counts(right)...), append(counts(wrong), counts(right)...), metric.Difference{Difference: 50, Low: 50, High: 50, P: 0.001}},
	} {
		got := metric.PairedBootstrap(c.system, c.baseline)
		if max(math.Abs(got.Difference-c.want.Difference), math.Abs(got.Low-c.want.Low), math.Abs(got.High-c.want.High)) > 1e-9 || math.Abs(got.P/c.want.P-1) > 0.1 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
