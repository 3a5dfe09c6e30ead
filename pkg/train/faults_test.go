package train_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

func TestABatchThatDoesNotFitIsTakenInParts(t *testing.T) {
	fit := func(room int) (mean float64, err error) {
		worker, _ := libtorch.NewWorker(libtorch.CPU, 1)
		defer worker.Close()
		err = worker.Do(func() error {
			params, job := nn.NewParams(worker), newJob(t, 1)
			job.Settings.Optimizer, job.Settings.LearningRate, job.Settings.Clip, job.Settings.Average = "sgd", 0.5, 0, 0
			job.Settings.Schedule, job.Settings.Warmup, job.Settings.WeightDecay = "constant", 0, 0
			guess := params.Root().Add("guess", worker.Floats([]float32{0}))
			_, err := train.Run(t.Context(), worker, job, train.Objective[[]int]{
				Groups: []train.Group{{Params: params.All()}},
				Batch:  func(_ int, part train.Part) []int { return part.Of([]int{1, 2, 3, 4, 5, 6, 49}) },
				Loss: func(batch []int) train.Loss {
					if len(batch) > room { // with room for 3, after one part has been added
						panic(&libtorch.Error{Kind: libtorch.OutOfMemory, Message: "out of memory"})
					}
					return train.Loss{Sums: []Tensor{worker.Ints(batch).To(libtorch.Float32).Sub(guess.Tensor()).Square().Sum()}, Count: len(batch)}
				},
			})
			mean = guess.Tensor().Item()
			return err
		})
		return mean, err
	}
	for _, room := range []int{7, 3, 1} { // one step of this size lands on the batch's mean
		if mean, err := fit(room); err != nil || mean < 9.9999 || mean > 10.0001 {
			t.Errorf("with room for %d: %v, %v", room, mean, err)
		}
	}
	if _, err := fit(0); err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("with room for none: %v", err)
	}
}

func TestADamagedCheckpointIsNamed(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		job := newJob(t, 10)
		stopped, stop := context.WithCancel(t.Context())
		stop()
		_, objective := regression(w)
		_, _ = train.Run(stopped, w, job, objective)
		path := filepath.Join(job.Folder, train.CheckpointFile)
		data, _ := os.ReadFile(path)
		data[len(data)-1] ^= 1
		_ = os.WriteFile(path, data, 0o600)
		if _, err := train.Run(t.Context(), w, job, objective); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("got %v", err)
		}
	})
}

// A meta-step's support and query batches may differ in size.
func TestEveryExampleOfUnequalBatchesIsInOnePart(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		params, seen := nn.NewParams(w), map[int]int{}
		guess := params.Root().Add("guess", w.Floats([]float32{0}))
		mustRun(t, w, newJob(t, 1), train.Objective[[]int]{
			Groups: []train.Group{{Params: params.All()}},
			Batch: func(_ int, part train.Part) []int {
				return slices.Concat(part.Of([]int{1, 2, 3, 4, 5, 6}), part.Of([]int{7, 8, 9}))
			},
			Loss: func(batch []int) train.Loss {
				if len(batch) > 3 {
					panic(&libtorch.Error{Kind: libtorch.OutOfMemory, Message: "out of memory"})
				}
				for _, example := range batch {
					seen[example]++
				}
				return train.Loss{Sums: []Tensor{guess.Tensor().Sum()}, Count: len(batch)}
			},
		})
		for example := 1; example <= 9; example++ {
			if seen[example] != 1 {
				t.Errorf("example %d was learnt %d times", example, seen[example])
			}
		}
	})
}
