package tsne

import (
	"math"
	"math/rand/v2"
	"testing"
)

func clusters(gap float64) (vectors [][]float64, labels []int) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 90 {
		vector := make([]float64, 10)
		for axis := range vector {
			vector[axis] = random.NormFloat64()
		}
		vector[i%3] += gap
		vectors, labels = append(vectors, vector), append(labels, i%3)
	}
	return vectors, labels
}

func TestAffinitiesHaveThePerplexity(t *testing.T) {
	vectors, _ := clusters(3)
	entropy := 0.0
	for _, p := range affinities(Distances(vectors)[4], 4, 12) {
		entropy -= p * math.Log(max(p, 1e-300))
	}
	if got := math.Exp(entropy); math.Abs(got-12) > 1e-6 {
		t.Errorf("the perplexity is %v, want 12", got)
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	p, points := [][]float64{{0, 0.7, 0.3}, {0.5, 0, 0.5}, {0.1, 0.9, 0}}, [][2]float64{{0, 1}, {2, 0.5}, {-1, 3}}
	divergence := func(shift float64) (total float64) {
		d := Distances([][]float64{{points[0][0] + shift, points[0][1]}, points[1][:], points[2][:]})
		kernels := 2 * (1/(1+d[0][1]) + 1/(1+d[0][2]) + 1/(1+d[1][2]))
		for i := range p {
			for j := range i {
				joint := (p[i][j] + p[j][i]) / 6
				total += 2 * joint * math.Log(joint*kernels*(1+d[i][j]))
			}
		}
		return total
	}
	if got, want := gradient(p, points, 1)[0][0], (divergence(1e-6)-divergence(-1e-6))/2e-6; math.Abs(got-want) > 1e-8 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClustersStayApartAndNoneAreInvented(t *testing.T) {
	for gap, want := range map[float64][2]float64{12: {0.99, 1.01}, 0: {0.15, 0.5}} {
		vectors, labels := clusters(gap)
		var flat [][]float64
		for _, point := range Embed(Distances(vectors)) {
			flat = append(flat, point[:])
		}
		if got := Agreement(Distances(flat), labels); !(got > want[0] && got < want[1]) {
			t.Errorf("with a gap of %v, %v of the neighbours agree, want %v", gap, got, want)
		}
	}
}
