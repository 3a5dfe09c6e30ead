package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/nn"
	"restyle/pkg/run"
)

// tolerances bound the relative error of the loss and of the gradient.
var tolerances = map[string]float64{"fp32": 1e-3, "bf16": 0.05}

// record is what the twin reads.
type record struct {
	Settings     map[string]any `json:"settings"`
	Batch        map[string]any `json:"batch"`
	Tokens       int            `json:"tokens"`
	Loss         float64        `json:"loss"`
	GradientNorm float64        `json:"gradient_norm"`
	Precisions   []string       `json:"precisions"` // that the device has
}

func (s *subject) check(choice compute.Choice) error {
	r := record{Settings: s.settings.Shaping(), Precisions: []string{"fp32"}}
	if s.name != controller && (choice.Device.IsCUDA() || libtorch.Library().FastBFloat16) { // which always trains in fp32
		r.Precisions = append(r.Precisions, "bf16")
	}
	var want []float32
	reference := compute.Choice{Device: libtorch.CPU, Threads: choice.Threads, Precision: "fp32"}
	err := s.on(reference, func(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch) error {
		r.Loss, want = s.differentiate(w, a, batch, reference.DType())
		r.Batch, r.Tokens, r.GradientNorm = batch.Arrays(), batch.Tokens, norm(want)
		return nil
	})
	for _, choice.Precision = range r.Precisions {
		if err != nil || choice == reference {
			continue
		}
		err = s.on(choice, func(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch) error {
			loss, gradient := s.differentiate(w, a, batch, choice.DType())
			for i := range gradient {
				gradient[i] -= want[i]
			}
			lossError, gradientError := math.Abs(loss/r.Loss-1), norm(gradient)/r.GradientNorm
			fmt.Fprintf(os.Stderr, "%s on %s in %s, against the CPU in fp32: loss differs by %.1e, gradients by %.1e\n",
				s.name, choice.Device, choice.Precision, lossError, gradientError)
			if !(max(lossError, gradientError) < tolerances[choice.Precision]) {
				return fmt.Errorf("%s in %s does not agree with the CPU", s.name, choice.Precision)
			}
			return nil
		})
	}
	return errors.Join(err, run.WriteJSON(filepath.Join(s.folder, "record.json"), r))
}

// differentiate leaves dropout off, because each device draws its own random numbers.
func (s *subject) differentiate(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch, dtype libtorch.DType) (loss float64, gradient []float32) {
	gradient = make([]float32, 0, nn.Count(a.Model.Params().All()))
	defer w.Sweep()
	w.In(libtorch.Mode{Grad: true, Compute: dtype}, func() {
		for i, sum := range s.loss(a, batch).Sums {
			for _, part := range libtorch.Grad(sum, nn.Values(a.Groups()[i].Params), libtorch.KeepGraph) {
				gradient = append(gradient, part.Floats()...)
			}
			loss += sum.Item()
		}
	})
	return loss, gradient
}

func norm(values []float32) (length float64) {
	for _, value := range values {
		length += float64(value) * float64(value)
	}
	return math.Sqrt(length)
}
