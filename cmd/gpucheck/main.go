// Command gpucheck compares every model on a device with the same model on the CPU, times its training step,
// and writes what its PyTorch twin needs to do the same. It is part of the bundle that make gpu-check builds.
//
//	gpucheck DEVICE CORPUS FOLDER [PRESET]
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/meta"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// presets holds one preset for each kind of model that has weights, and two whose step is a meta-step.
var presets = []string{"quick", "atts2s", "crossalign", "vae", "deleteretrieve", "sttbt", "t5", "st2-crossalign", "st2-vae"}

// tolerances bound the relative error of the loss and of the gradient.
var tolerances = map[string]float64{"fp32": 1e-3, "bf16": 0.05}

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: gpucheck DEVICE CORPUS FOLDER [PRESET]")
		os.Exit(2)
	} else if len(os.Args) > 4 {
		presets = os.Args[4:]
	}
	var failures []error
	for _, preset := range presets {
		failures = append(failures, checkPreset(preset, os.Args[1], os.Args[2], filepath.Join(os.Args[3], preset)))
	}
	if err := errors.Join(failures...); err != nil {
		fmt.Fprintln(os.Stderr, "gpucheck:", err)
		os.Exit(1)
	}
}

// subject is one model, saved in a folder, and one batch for it.
type subject struct {
	settings config.Settings
	folder   string
	pairs    []model.Pair
}

// record is what the twin reads.
type record struct {
	Settings     map[string]any     `json:"settings"`
	Batch        map[string]any     `json:"batch"`
	Tokens       int                `json:"tokens"`
	Loss         float64            `json:"loss"`
	GradientNorm float64            `json:"gradient_norm"`
	Milliseconds map[string]float64 `json:"milliseconds"` // of a training step, by precision
}

func checkPreset(preset, device, data, folder string) error {
	settings, err := config.Load([]string{preset}, []string{"device=" + device})
	if err != nil {
		return err
	}
	choice, err := compute.Choose(settings)
	if err != nil {
		return err
	}
	settings = settings.Resolved()
	s, r := &subject{settings: settings, folder: folder}, record{Settings: settings.Shaping(), Milliseconds: map[string]float64{}}
	reference := compute.Choice{Device: libtorch.CPU, Threads: choice.Threads, Precision: "fp32"}
	var want []float32
	if err := errors.Join(os.MkdirAll(folder, 0o777), s.create(reference, data)); err != nil {
		return err
	}
	if err := s.on(reference, func(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch) error {
		r.Loss, want = s.differentiate(w, a, batch, reference.DType())
		r.Batch, r.Tokens, r.GradientNorm = batch.Arrays(), batch.Tokens, norm(want)
		return nil
	}); err != nil {
		return err
	}
	for _, choice.Precision = range []string{"fp32", "bf16"} {
		if choice.Precision == "bf16" && !choice.Device.IsCUDA() && !libtorch.Library().FastBFloat16 {
			continue
		}
		err = errors.Join(err, s.on(choice, func(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch) (err error) {
			loss, gradient := s.differentiate(w, a, batch, choice.DType())
			for i := range gradient {
				gradient[i] -= want[i]
			}
			lossError, gradientError := math.Abs(loss/r.Loss-1), norm(gradient)/r.GradientNorm
			fmt.Printf("%s on %s in %s, against the CPU in fp32: loss differs by %.1e, gradients by %.1e\n",
				preset, choice.Device, choice.Precision, lossError, gradientError)
			if r.Milliseconds[choice.Precision], err = s.timeStep(w, a, batch, choice); !(max(lossError, gradientError) < tolerances[choice.Precision]) {
				err = errors.Join(err, fmt.Errorf("%s in %s does not agree with the CPU", preset, choice.Precision))
			}
			return err
		}))
	}
	return errors.Join(err, run.WriteJSON(filepath.Join(folder, "record.json"), r))
}

// create saves an untrained model for the first task, and picks 32 pairs of middling length.
func (s *subject) create(choice compute.Choice, data string) error {
	c, err := corpus.Load([]string{data}, s.settings.Data)
	if err != nil {
		return err
	}
	var pairs []model.Pair
	for _, row := range c.Tasks[0].Rows[corpus.Train] {
		if s.settings.Model.LearnsPairs() {
			pairs = append(pairs, model.NewPair(c.Tasks[0].Direction, row.Source, row.References[0]))
			continue
		}
		for slot, line := range []string{row.Source, row.References[0]} {
			pairs = append(pairs, model.NewPair(model.Within(slot), line, line))
		}
	}
	slices.SortStableFunc(pairs, func(a, b model.Pair) int { return a.Length() - b.Length() })
	s.pairs = pairs[len(pairs)/2:][:min(32, len(pairs)/2)]
	return choice.Run(func(w *libtorch.Worker) error {
		a, err := agent.New(w, s.settings.Model, pairs)
		if err != nil {
			return err
		}
		return a.Save(s.folder)
	})
}

// on loads the model afresh, and lays out its batch as training would.
func (s *subject) on(choice compute.Choice, body func(*libtorch.Worker, *agent.Agent, agent.PairBatch) error) error {
	return choice.Run(func(w *libtorch.Worker) error {
		a, err := agent.Load(w, s.folder)
		if err != nil {
			return err
		}
		return body(w, a, a.LayOut(s.pairs, train.Noise(1, 0)))
	})
}

// loss is the batch's or, for a preset that meta-learns, that after an inner step on the same batch.
func (s *subject) loss(a *agent.Agent, batch agent.PairBatch) train.Loss {
	episode := meta.Episode[agent.PairBatch]{Query: batch}
	if s.settings.Base.Method == "maml" {
		episode.Support = []agent.PairBatch{batch}
	}
	return meta.QueryLoss(a.Groups(), agent.PairBatch.Loss, episode, s.settings.Meta)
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

// timeStep runs the real trainer on the one batch, and returns the milliseconds of a step once it is warm.
func (s *subject) timeStep(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch, choice compute.Choice) (float64, error) {
	warmUp, timed := 3, 15
	if choice.Device.IsCUDA() {
		warmUp, timed = 10, 100
	} else if s.settings.Base.Method == "maml" {
		warmUp, timed = 1, 4
	}
	objective, settings := a.PairsObjective(s.pairs, s.settings.Train, 1)
	objective.Batch = func(int, train.Part) agent.PairBatch { return batch }
	objective.Loss = func(batch agent.PairBatch) train.Loss { return s.loss(a, batch) }
	settings.Steps = warmUp + timed
	var began time.Time
	var elapsed time.Duration
	job := train.Job{Settings: settings, Compute: choice.DType(), Graphs: w.Graphs(), Observe: func(event train.Event) {
		if event.Kind == train.Stepped && (event.Step == warmUp || event.Step == settings.Steps) {
			w.Synchronize()
			elapsed, began = time.Since(began), time.Now()
		}
	}}
	_, err := train.Run(context.Background(), w, job, objective)
	return elapsed.Seconds() * 1000 / float64(timed), err
}

func norm(values []float32) (length float64) {
	for _, value := range values {
		length += float64(value) * float64(value)
	}
	return math.Sqrt(length)
}
