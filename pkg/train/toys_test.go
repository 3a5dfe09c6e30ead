package train_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

// A generator shifts noise until a discriminator cannot tell it from noise around 3.
func TestAdversarialGame(t *testing.T) {
	const pace = 0.4 // the game settles only if the generator is the slower
	torchtest.Run(t, func(w *libtorch.Worker) {
		generator, discriminator := nn.NewParams(w), nn.NewParams(w)
		shift, judge := generator.Root().Add("shift", w.Floats([]float32{0})), nn.NewLinear(discriminator.Root(), 1, 1)
		job := newJob(t, 1500)
		job.Settings.Optimizer, job.Settings.Momentum, job.Settings.WeightDecay = "adamw", 0.5, 0.1
		job.Settings.LearningRate, job.Settings.Schedule = 0.05, "linear"
		mustRun(t, w, job, train.Objective[int]{
			Groups: []train.Group{
				{Name: "generator", Params: generator.All()},
				{Name: "discriminator", Params: discriminator.All()},
			},
			Batch: func(int, train.Part) int { return 64 },
			Loss: func(size int) train.Loss {
				onReal, onFake := judge.Forward(w.Normal(1, size, 1).Shift(3)), judge.Forward(w.Normal(1, size, 1).AddScaled(shift.Tensor(), pace))
				return train.Loss{Sums: []Tensor{onFake.Neg().Softplus().Sum(), onReal.Neg().Softplus().Add(onFake.Softplus()).Sum()}, Count: size}
			},
		})
		torchtest.Close(t, "the shift and the judge's slope", []float64{pace * shift.Tensor().Item(), judge.Weight.Tensor().Item()}, []float64{3, 0}, 0.06)
	})
}

// regression is a noisy problem with dropout.
func regression(w *libtorch.Worker) (*nn.Params, train.Objective[[]float32]) {
	w.Seed(7)
	params := nn.NewParams(w)
	layer := nn.NewLinear(params.Root(), 4, 1)
	return params, train.Objective[[]float32]{
		Groups: []train.Group{{Name: "model", Params: params.All()}},
		Batch: func(index int, _ train.Part) []float32 {
			random := rand.New(rand.NewPCG(1, uint64(index)))
			return []float32{random.Float32(), random.Float32(), random.Float32(), random.Float32()}
		},
		Loss: func(batch []float32) train.Loss {
			x := w.Floats(batch)
			miss := layer.Forward(nn.Dropout(0.3).Forward(x)).Sub(x.Sum())
			return train.Loss{Sums: []Tensor{miss.Square().Sum()}, Count: 1}
		},
		Validate: func() float64 { return -math.Abs(layer.Weight.Tensor().Sum().Item() - 1) },
	}
}
