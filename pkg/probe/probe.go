// Package probe tells two styles apart by a logistic regression on a pretrained model's vectors. Unlike a critic, it
// knows the leaning of words that the training text lacks. It guides training and decoding, so it is never a judge.
package probe

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"restyle/pkg/critic"
)

// Probe is positive for the second style.
type Probe struct {
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
}

// Fit learns from the vectors of each style, with the two counting alike.
func Fit(vectors [2][][]float64) Probe {
	const decay, iterations = 0.01, 60
	width := len(vectors[0][0])
	mean, spread := make([]float64, width), make([]float64, width)
	each := func(body func(style int, share float64, vector []float64)) {
		for style, own := range vectors {
			for _, vector := range own {
				body(style, 0.5/float64(len(own)), vector)
			}
		}
	}
	each(func(_ int, share float64, vector []float64) { floats.AddScaled(mean, share, vector) })
	each(func(_ int, share float64, vector []float64) {
		for i, value := range vector {
			spread[i] += share * (value - mean[i]) * (value - mean[i])
		}
	})
	for i, variance := range spread {
		spread[i] = math.Sqrt(variance) + 1e-9
	}
	// x holds weights for standardised vectors, then the bias.
	probeAt := func(x []float64) Probe {
		weights := floats.DivTo(make([]float64, width), x[:width], spread)
		return Probe{weights, x[width] - floats.Dot(weights, mean)}
	}
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			p, loss := probeAt(x), decay*floats.Dot(x[:width], x[:width])
			each(func(style int, share float64, vector []float64) { loss -= share * LogSigmoid(p.Margin(vector, style)) })
			return loss
		},
		Grad: func(slope, x []float64) {
			p := probeAt(x)
			clear(slope)
			each(func(style int, share float64, vector []float64) {
				miss := share * (critic.Sigmoid(p.Margin(vector, 1)) - float64(style))
				floats.AddScaled(slope[:width], miss, vector)
				slope[width] += miss
			})
			for i := range width {
				slope[i] = (slope[i]-slope[width]*mean[i])/spread[i] + 2*decay*x[i]
			}
		},
	}
	// A search that can get no further still gives its best point.
	result, _ := optimize.Minimize(problem, make([]float64, width+1), &optimize.Settings{MajorIterations: iterations}, &optimize.LBFGS{})
	return probeAt(result.X)
}

// Margin is the log-odds of a style.
func (p Probe) Margin(vector []float64, style int) float64 {
	return p.Leaning(vector, style) + float64(2*style-1)*p.Bias
}

// Leaning is what a vector adds to the Margin of a sum that it is part of.
func (p Probe) Leaning(vector []float64, style int) float64 {
	return float64(2*style-1) * floats.Dot(p.Weights, vector)
}

// LogSigmoid turns log-odds into a log-probability.
func LogSigmoid(margin float64) float64 {
	return min(0, margin) - math.Log1p(math.Exp(-math.Abs(margin)))
}
