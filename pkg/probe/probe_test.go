package probe_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"restyle/pkg/probe"
)

// Between unit normals a distance d apart, the log-odds is d times the distance from their midpoint.
func TestAProbeFindsTheLogOddsBetweenTwoNormals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var vectors [2][][]float64
	for style, count := range []int{2000, 8000} {
		for range count {
			vectors[style] = append(vectors[style], []float64{10 + float64(style) + random.NormFloat64(), 100 * random.NormFloat64(), 3})
		}
	}
	p := probe.Fit(vectors)
	for _, x := range []float64{9.5, 10.5, 11.5} {
		if got := p.Margin([]float64{x, 50, 3}, 1); math.Abs(got-(x-10.5)) > 0.2 { // weight decay takes about a tenth off
			t.Errorf("the margin at %v is %v, want %v", x, got, x-10.5)
		}
	}
}
