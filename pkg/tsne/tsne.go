// Package tsne is exact t-SNE (van der Maaten and Hinton, 2008), for the few hundred points of a plot.
package tsne

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Distances gives the squared distance between every two vectors.
func Distances(vectors [][]float64) [][]float64 {
	distances := make([][]float64, len(vectors))
	for i, a := range vectors {
		distances[i] = make([]float64, len(vectors))
		for j, b := range vectors {
			for k := range a {
				distances[i][j] += (a[k] - b[k]) * (a[k] - b[k])
			}
		}
	}
	return distances
}

// Agreement is the share of points whose nearest neighbour has their label. Neighbours that tie share the vote.
func Agreement(distances [][]float64, labels []int) (share float64) {
	for i, row := range distances {
		nearest, ties, agreeing := slices.Min(slices.Delete(slices.Clone(row), i, i+1)), 0.0, 0.0
		for j, distance := range row {
			if j != i && distance == nearest {
				if ties++; labels[j] == labels[i] {
					agreeing++
				}
			}
		}
		share += agreeing / max(1, ties) / float64(len(distances))
	}
	return share
}

// affinities is p(j|i) for one point i: a Gaussian over its distances, as wide as gives the perplexity.
func affinities(distances []float64, i int, perplexity float64) []float64 {
	p, low, high := make([]float64, len(distances)), -40.0, 40.0 // bounds on the logarithm of the precision
	nearest := slices.Min(slices.Delete(slices.Clone(distances), i, i+1))
	for range 40 {
		precision, total, mean := math.Exp((low+high)/2), 0.0, 0.0
		for j, distance := range distances {
			if j != i {
				p[j] = math.Exp(-precision * (distance - nearest))
				total, mean = total+p[j], mean+p[j]*(distance-nearest)
			}
		}
		for j := range p {
			p[j] /= total
		}
		if entropy := math.Log(total) + precision*mean/total; entropy > math.Log(perplexity) {
			low = (low + high) / 2
		} else {
			high = (low + high) / 2
		}
	}
	return p
}

// Embed places two or more points in the plane, always in the same way.
func Embed(distances [][]float64) [][2]float64 {
	const perplexity, steps, earlySteps, earlyExaggeration = 30, 500, 120, 12
	n, random := len(distances), rand.New(rand.NewPCG(1, 1))
	p, points, velocity := make([][]float64, n), make([][2]float64, n), make([][2]float64, n)
	for i := range p {
		p[i], points[i] = affinities(distances[i], i, min(perplexity, float64(n)/3)), [2]float64{1e-4 * random.NormFloat64(), 1e-4 * random.NormFloat64()}
	}
	for step := range steps {
		exaggeration, momentum := 1.0, 0.8
		if step < earlySteps {
			exaggeration, momentum = earlyExaggeration, 0.5
		}
		rate := float64(n) / exaggeration / 4 // about the largest that is stable
		for i, g := range gradient(p, points, exaggeration) {
			for axis := range g {
				velocity[i][axis] = momentum*velocity[i][axis] - rate*g[axis]
				points[i][axis] += velocity[i][axis]
			}
		}
	}
	return points
}

// gradient is that of KL(P ‖ Q), in which Q has Student's t over the points' distances.
func gradient(p [][]float64, points [][2]float64, exaggeration float64) [][2]float64 {
	pull, push, total := make([][2]float64, len(p)), make([][2]float64, len(p)), 0.0
	for i, a := range points {
		for j, b := range points[:i] {
			gap := [2]float64{a[0] - b[0], a[1] - b[1]}
			kernel := 1 / (1 + gap[0]*gap[0] + gap[1]*gap[1])
			total += 2 * kernel
			for axis := range gap {
				attraction, repulsion := (p[i][j]+p[j][i])/float64(2*len(p))*kernel*gap[axis], kernel*kernel*gap[axis]
				pull[i][axis], pull[j][axis] = pull[i][axis]+attraction, pull[j][axis]-attraction
				push[i][axis], push[j][axis] = push[i][axis]+repulsion, push[j][axis]-repulsion
			}
		}
	}
	for i := range pull {
		for axis := range pull[i] {
			pull[i][axis] = 4 * (exaggeration*pull[i][axis] - push[i][axis]/total)
		}
	}
	return pull
}
