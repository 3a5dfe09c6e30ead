package meta_test

import (
	"math"
	"slices"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/config"
	"restyle/pkg/meta"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

// Task i costs aᵢ(θ - cᵢ)²/2. After K inner steps of size α that is aᵢ(1 - αaᵢ)²ᴷ(θ - cᵢ)²/2, so MAML's optimum is
// the mean of the cᵢ weighted by aᵢ(1 - αaᵢ)²ᴷ. First order loses half of the exponent, and settles elsewhere.
func TestTheOptimumOfQuadraticTasks(t *testing.T) {
	const alpha = 0.1
	curvatures, centres := []float64{1, 4}, []float64{0, 1}
	for s, power := range map[config.Meta]float64{{InnerSteps: 1, SecondOrder: true}: 2, {InnerSteps: 2, SecondOrder: true}: 4, {InnerSteps: 3}: 3} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			params := nn.NewParams(w)
			theta := params.Root().Add("theta", w.Floats([]float32{-1}))
			cost := func(task int) train.Loss {
				return train.Loss{Sums: []train.Tensor{theta.Tensor().Shift(-centres[task]).Square().Scale(curvatures[task]).Sum()}, Count: 2}
			}
			var tasks []meta.Task[int]
			for task := range centres {
				batch := func(int, float64, train.Part) int { return task }
				tasks = append(tasks, meta.Task[int]{Support: batch, Query: batch})
			}
			s.Steps, s.Tasks, s.InnerRate = 100, 8, alpha
			objective, settings := meta.Objective([]train.Group{{Params: params.All()}}, cost, tasks, s, config.Train{Optimizer: "sgd", LearningRate: 0.5})
			if _, err := train.Run(t.Context(), w, train.Job{Settings: settings}, objective); err != nil {
				t.Error(err)
			}
			weight := func(task int) float64 { return curvatures[task] * math.Pow(1-alpha*curvatures[task], power) }
			torchtest.Close(t, "theta", theta.Tensor().Doubles(), []float64{weight(1) / (weight(0) + weight(1))}, 1e-4)
		})
	}
}

// One side descends x·y and the other -x·y. From (2, 3), a step of 0.1 leads to (1.7, 3.2).
func TestEachAdversaryDescendsItsOwnLoss(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		root := nn.NewParams(w).Root()
		x, y := root.Add("x", w.Floats([]float32{2})), root.Add("y", w.Floats([]float32{3}))
		game := func(int) train.Loss {
			product := x.Tensor().Mul(y.Tensor()).Sum()
			return train.Loss{Sums: []train.Tensor{product, product.Neg()}, Count: 1}
		}
		groups := []train.Group{{Params: []*nn.Param{x}}, {Params: []*nn.Param{y}}}
		w.In(libtorch.Mode{Grad: true}, func() {
			sums := meta.QueryLoss(groups, game, meta.Episode[int]{Support: []int{0}}, config.Meta{InnerRate: 0.1, SecondOrder: true}).Sums
			got := []float64{sums[0].Item()}
			for i, g := range groups {
				got = append(got, libtorch.Grad(sums[i], nn.Values(g.Params), libtorch.KeepGraph)[0].Item())
			}
			torchtest.Close(t, "the loss and the meta-gradients", got, []float64{1.7 * 3.2, 3.2 + 0.1*1.7, -(1.7 - 0.1*3.2)}, 1e-6)
		})
	})
}

func TestSupportAndQuerySetsShareNothing(t *testing.T) {
	all := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	support, query := meta.Divide(all, config.Meta{QueryShare: 0.3}, 1)
	if len(query) != 3 || !slices.Equal(slices.Sorted(slices.Values(slices.Concat(support, query))), all) {
		t.Errorf("got %v and %v", support, query)
	}
	if support, query = meta.Divide(all[:1], config.Meta{QueryShare: 0.3}, 1); len(support) != 1 || len(query) != 1 {
		t.Errorf("a lone example gave %v and %v", support, query)
	}
}
