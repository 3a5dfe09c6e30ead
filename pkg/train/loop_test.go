package train_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/config"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

type Tensor = libtorch.Tensor

// newJob is plain gradient descent.
func newJob(t *testing.T, steps int) train.Job {
	return train.Job{Folder: t.TempDir(), Settings: config.Train{
		Optimizer: "sgd", LearningRate: 0.1, Schedule: "constant", Accumulate: 1, Steps: steps, ValidateEvery: 1, SaveEvery: time.Hour,
	}}
}

func mustRun[B any](t *testing.T, w *libtorch.Worker, job train.Job, objective train.Objective[B]) train.Result {
	t.Helper()
	result, err := train.Run(t.Context(), w, job, objective)
	if err != nil {
		t.Error(err)
	}
	return result
}

// slope is an objective whose batch i has the loss -sums[i]·x over counts[i] items, so that x rises from zero.
func slope(w *libtorch.Worker, sums []float64, counts []int) (*nn.Param, train.Objective[int]) {
	x := nn.NewParams(w).Root().Add("x", w.Floats([]float32{0}))
	return x, train.Objective[int]{
		Groups: []train.Group{{Name: "x", Params: []*nn.Param{x}}},
		Batch:  func(index int, _ train.Part) int { return index % len(sums) },
		Loss: func(i int) train.Loss {
			return train.Loss{Sums: []Tensor{x.Tensor().Scale(-sums[i]).Sum()}, Count: counts[i]}
		},
	}
}

func TestUpdatesWorkedByHand(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*config.Train)
		want   float64
	}{
		"plain":       {func(*config.Train) {}, 0.1 * (6 + 2.0/3)},
		"accumulated": {func(s *config.Train) { s.Accumulate = 2 }, 2 * 0.1 * (6 + 2) / (1 + 3)},
		"clipped":     {func(s *config.Train) { s.Clip = 1 }, 0.1 * (1 + 2.0/3)},
		"decaying":    {func(s *config.Train) { s.Schedule = "linear" }, 0.1*6 + 0.05*2/3},
		"averaged":    {func(s *config.Train) { s.Average = 1 }, 0.6 + 0.9*0.1*2/3},
	} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			x, objective := slope(w, []float64{6, 2}, []int{1, 3})
			job := newJob(t, 2)
			c.change(&job.Settings)
			mustRun(t, w, job, objective)
			torchtest.Close(t, name, x.Tensor().Doubles(), []float64{c.want}, 1e-6)
		})
	}
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		x, objective := slope(w, []float64{1}, []int{1})
		objective.Validate = func() float64 { return -math.Abs(x.Tensor().Item() - 0.5) }
		job := newJob(t, 100)
		job.Settings.Patience = 3
		if result := mustRun(t, w, job, objective); result.Stop != train.NoGain || result.BestStep != 5 || result.Steps != 8 {
			t.Errorf("got %+v, want to stop three steps after step 5", result)
		}
		torchtest.Close(t, "x", x.Tensor().Doubles(), []float64{0.5}, 1e-6)
	})
}

func TestTimeCapSaysSo(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		_, objective := slope(w, []float64{1}, []int{1})
		job := newJob(t, 100)
		job.Settings.MaxTime = time.Nanosecond
		if result := mustRun(t, w, job, objective); result.Stop != train.OutOfTime || result.Steps != 1 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestNaNStopsTrainingAndKeepsTheLastGoodCheckpoint(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		x, objective := slope(w, []float64{1, 1, math.NaN()}, []int{1, 1, 1})
		job := newJob(t, 100)
		job.Settings.SaveEvery = 0
		if _, err := train.Run(t.Context(), w, job, objective); err == nil || !strings.Contains(err.Error(), "finite by step 3") {
			t.Errorf("got %v", err)
		}
		checkpoint, err := nn.ReadSafetensors(filepath.Join(job.Folder, train.CheckpointFile))
		if err != nil {
			panic(err)
		}
		saved, _ := checkpoint.Tensor(w, "x/weights/x")
		torchtest.Close(t, "x, and the saved x", []float64{x.Tensor().Item(), saved.Item()}, []float64{0.2, 0.2}, 1e-6)
	})
}

func TestStoppingAnywhereChangesNothing(t *testing.T) {
	finish := func(stopEvery int) (weights []byte, result train.Result, validations int) {
		job, stopped := newJob(t, 200), errors.New("stopped")
		s := &job.Settings
		s.Optimizer, s.Momentum, s.LearningRate, s.Accumulate, s.Average, s.ValidateEvery, s.Patience = "adamw", 0.9, 0.02, 2, 0.05, 5, 6
		for err := stopped; errors.Is(err, stopped); {
			ctx, stop := context.WithCancelCause(t.Context())
			job.Observe = func(event train.Event) {
				if event.Kind == train.Stepped && event.Step%stopEvery == 0 {
					stop(stopped)
				}
			}
			torchtest.Run(t, func(w *libtorch.Worker) {
				params, objective := regression(w)
				result, err = train.Run(ctx, w, job, objective)
				weights = params.All()[0].Tensor().Bytes()
			})
			stop(nil)
		}
		events, _ := os.ReadFile(filepath.Join(job.Folder, train.EventsFile))
		result.Elapsed = 0
		return weights, result, bytes.Count(events, []byte(`"validation"`))
	}
	want, wantResult, wantValidations := finish(1000)
	got, result, validations := finish(7)
	if !bytes.Equal(got, want) || result != wantResult || validations != wantValidations || result.Stop != train.NoGain {
		t.Errorf("with stops: %v, %+v, %d validations; without: %v, %+v, %d", got, result, validations, want, wantResult, wantValidations)
	}
}

func TestStepsLeakNothingAndReadNothingBack(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		measure := func(steps int) (reads int, live []int) {
			_, objective := regression(w)
			job := newJob(t, steps)
			job.Settings.Optimizer, job.Settings.Clip, job.Settings.ValidateEvery = "adamw", 1, 1000
			job.Observe = func(event train.Event) {
				if event.Kind == train.Stepped {
					live = append(live, w.Live())
				}
			}
			return w.Trace(func() { mustRun(t, w, job, objective) })["read"], slices.Compact(live)
		}
		few, _ := measure(2)
		if many, live := measure(40); many != few || len(live) != 1 {
			t.Errorf("%d reads in 40 steps and %d in 2; live tensors %v", many, few, live)
		}
	})
}

func TestSchedules(t *testing.T) {
	for schedule, want := range map[string][]float64{
		"linear":       {0.5, 1, 1, 0.75, 0.5, 0.25},
		"cosine":       {0.5, 1, 1, 0.853553, 0.5, 0.146447},
		"inverse_sqrt": {0.5, 1, 0.816497, 0.707107, 0.632456, 0.577350},
		"constant":     {0.5, 1, 1, 1, 1, 1},
	} {
		var got []float64
		for step := range 6 {
			got = append(got, train.RateFactor(config.Train{Schedule: schedule, Steps: 6, Warmup: 0.3}, step))
		}
		torchtest.Close(t, schedule, got, want, 1e-6)
	}
}

func TestBatchesCoverEachEpochWithLittlePadding(t *testing.T) {
	random, lengths := rand.New(rand.NewPCG(1, 1)), make([]int, 5000)
	for i := range lengths {
		lengths[i] = 1 + random.IntN(60)
	}
	batches := train.NewBatches(lengths, 500, 0, 1)
	for epoch := range 2 {
		var seen []int
		tokens, padded := 0, 0
		for i := range batches.PerEpoch() {
			batch, longest := batches.At(epoch*batches.PerEpoch()+i), 0
			for _, example := range batch {
				tokens, longest = tokens+lengths[example], max(longest, lengths[example])
			}
			if seen, padded = append(seen, batch...), padded+longest*len(batch); longest*len(batch) > 500 {
				t.Fatalf("a batch has %d tokens", longest*len(batch))
			}
		}
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(seen)))); distinct != 5000 || len(seen) != 5000 || padded > tokens*102/100 {
			t.Errorf("epoch %d: %d examples, %d distinct, %d tokens padded to %d", epoch, len(seen), distinct, tokens, padded)
		}
	}
	if slices.Equal(batches.At(0), batches.At(batches.PerEpoch())) || !slices.Equal(batches.At(3), train.NewBatches(lengths, 500, 0, 1).At(3)) {
		t.Error("a batch must depend on its index, and only on that")
	}
}

func TestMoreDataGetsMoreStepsButFewerPasses(t *testing.T) {
	steps, passes := 0, math.Inf(1)
	for _, pairs := range []int{200, 2000, 20_000, 200_000} {
		settings, batches := train.Plan(config.Default().Train, slices.Repeat([]int{25}, pairs), 1)
		epochs := float64(settings.Steps) / float64(batches.PerEpoch())
		if settings.Steps <= steps || epochs >= passes || epochs < 3 {
			t.Errorf("%d pairs get %d steps, or %.1f passes", pairs, settings.Steps, epochs)
		}
		steps, passes = settings.Steps, epochs
	}
}
