package nn_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/nn"
)

type Tensor = libtorch.Tensor

// fixture reads what testdata/pytorch_fixtures.py recorded under a name.
func fixture(w *libtorch.Worker, name string) func(key string) Tensor {
	file, err := nn.ReadSafetensors("testdata/pytorch.safetensors")
	if err != nil {
		panic(err)
	}
	return func(key string) Tensor {
		tensor, err := file.Tensor(w, name+"/"+key)
		if err != nil {
			panic(err)
		}
		return tensor
	}
}

func loadWeights(params *nn.Params, recorded func(string) Tensor) {
	for _, p := range params.All() {
		p.Tensor().Assign(recorded("weights/" + p.Name))
	}
}

var lengths = []int{5, 2, 4}

var layers = map[string]func(p nn.Path) func(Tensor) Tensor{
	"linear":     func(p nn.Path) func(Tensor) Tensor { return nn.NewLinear(p, 4, 6).Forward },
	"layer_norm": func(p nn.Path) func(Tensor) Tensor { return nn.NewLayerNorm(p, 4).Forward },
	"embedding":  func(p nn.Path) func(Tensor) Tensor { return nn.NewEmbedding(p, 7, 4, 1).Forward },
	"lstm":       func(p nn.Path) func(Tensor) Tensor { return nn.NewLSTM(p, 4, 6, 2, 0).Forward },
	"bilstm": func(p nn.Path) func(Tensor) Tensor {
		layer := nn.NewBiLSTM(p, 4, 6, 2, 0)
		return func(x Tensor) Tensor {
			words := x.Worker().Floats([]float32{1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 0}, 3, 5, 1)
			return layer.Forward(x, lengths).Mul(words) // PyTorch zeroes the padding
		}
	},
}

func checkAgainstPyTorch(t *testing.T, params *nn.Params, recorded func(string) Tensor, y Tensor) {
	t.Helper()
	torchtest.Close(t, "output", y.Doubles(), recorded("y").Doubles(), 1e-5)
	for i, gradient := range libtorch.Grad(y.Mul(recorded("upstream")).Sum(), nn.Values(params.All()), libtorch.FreeGraph) {
		name := params.All()[i].Name
		torchtest.Close(t, name, gradient.Doubles(), recorded("gradients/"+name).Doubles(), 1e-4)
	}
}

func TestLayersMatchPyTorch(t *testing.T) {
	for name, build := range layers {
		for _, secondOrder := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/second order ", secondOrder), func(t *testing.T) {
				torchtest.Run(t, func(w *libtorch.Worker) {
					params, recorded := nn.NewParams(w), fixture(w, name)
					forward := build(params.Root())
					loadWeights(params, recorded)
					calls := w.Trace(func() {
						w.In(libtorch.Mode{Grad: true, SecondOrder: secondOrder}, func() {
							checkAgainstPyTorch(t, params, recorded, forward(recorded("x")))
						})
					})
					if secondOrder && calls["lstm.input"] > 0 {
						t.Error("second-order mode called the fused LSTM, which has no second derivative on CUDA")
					}
				})
			})
		}
	}
}

func TestUnrolledStepsMatchPyTorch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		params, recorded := nn.NewParams(w), fixture(w, "lstm")
		lstm := nn.NewLSTM(params.Root(), 4, 6, 2, 0)
		loadWeights(params, recorded)
		w.In(libtorch.Mode{Grad: true}, func() {
			steps, state := recorded("x").Unbind(1), lstm.State(w.Zeros(libtorch.Float32, 3, 6))
			params.Unrolled(len(steps), func(t int) { steps[t], state = lstm.Step(steps[t], state) })
			checkAgainstPyTorch(t, params, recorded, libtorch.Stack(1, steps...))
		})
	})
}

// The layer is wide enough for packed weights, which finite differences in float64 never reach.
func TestSecondDerivativesOfAnLSTMEqualAutogradsOfItsSteps(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		const width, batch = 256, 3
		params := nn.NewParams(w)
		lstm := nn.NewLSTM(params.Root(), 8, width, 2, 0)
		stepwise := func(x Tensor) Tensor {
			steps, state := x.Unbind(1), lstm.State(w.Zeros(libtorch.Float32, batch, width))
			for t := range steps {
				steps[t], state = lstm.Step(steps[t], state)
			}
			return libtorch.Stack(1, steps...)
		}
		for _, time := range []int{1, 5} {
			inputs := append(nn.Values(params.All()), w.Normal(3, batch, time, 8).Leaf())
			curvature := func(forward func(Tensor) Tensor) (all []float64) {
				w.In(libtorch.Mode{Grad: true, SecondOrder: true}, func() {
					loss := func(inputs []Tensor) Tensor { return forward(inputs[len(inputs)-1]).Shift(1).Square().Sum() }
					for _, gradient := range libtorch.Grad(torchtest.Slope(loss)(inputs).Log(), inputs, libtorch.FreeGraph) {
						all = append(all, gradient.Scale(1000).Doubles()...)
					}
				})
				return all
			}
			torchtest.Close(t, fmt.Sprint(time, " steps"), curvature(lstm.Forward), curvature(stepwise), 1e-3)
		}
	})
}

func TestFinalStatesMatchPyTorch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		recorded := fixture(w, "bilstm")
		torchtest.Close(t, "final", nn.FinalStates(recorded("y"), lengths).Doubles(), recorded("final").Doubles(), 1e-6)
	})
}

func TestOptimizersMatchPyTorch(t *testing.T) {
	for name, build := range map[string]func([]*nn.Param) nn.Optimizer{
		"adamw":    func(p []*nn.Param) nn.Optimizer { return nn.NewAdamW(p, 0.9, 0.1) },
		"sgd":      func(p []*nn.Param) nn.Optimizer { return nn.NewSGD(p, 0, 0.1) },
		"momentum": func(p []*nn.Param) nn.Optimizer { return nn.NewSGD(p, 0.9, 0.1) },
	} {
		torchtest.Run(t, func(w *libtorch.Worker) {
			params, recorded := nn.NewParams(w), fixture(w, name)
			nn.NewLinear(params.Root(), 3, 2)
			loadWeights(params, recorded)
			optimizer, scalar := build(params.All()), func(v float64) Tensor { return w.Full(v, libtorch.Float32) }
			for step := range 3 {
				for _, skip := range []float64{1, 0} { // a skipped update must leave no trace
					gradients := []Tensor{recorded(fmt.Sprint("step", step, "/weight")).Scale(8), recorded(fmt.Sprint("step", step, "/bias")).Scale(8)}
					optimizer.Step(nn.Update{Gradients: gradients, Rate: scalar(0.05), Divisor: scalar(8), Skip: scalar(skip)})
				}
			}
			for _, p := range params.All() {
				torchtest.Close(t, name+" "+p.Name, p.Tensor().Doubles(), recorded("after/"+p.Name).Doubles(), 1e-6)
			}
		})
	}
}

func TestOwnDerivativesMatchFiniteDifferences(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		w.In(libtorch.Mode{Grad: true}, func() {
			torchtest.CheckGradients(t, torchtest.Doubles(w.Normal(2, 3, 4)), func(x []Tensor) Tensor {
				return nn.LogProbability(x[0], w.Ints([]int{3, 0, 0})).Square().Sum()
			})
			torchtest.CheckGradients(t, torchtest.Doubles(w.Normal(1, 3, 2), w.Normal(1, 4, 2), w.Normal(1, 4)), func(x []Tensor) Tensor {
				return nn.LinearLogProbability(x[0], x[1], x[2], w.Ints([]int{3, 0, 0})).Square().Sum()
			})
		})
	})
}

func TestAGivenConstantEqualsOneThatIsFed(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		params := nn.NewParams(w)
		lstm, x, constant := nn.NewLSTM(params.Root(), 3+8, 5, 2, 0), w.Normal(1, 2, 4, 3), w.Normal(1, 2, 8).Leaf()
		w.In(libtorch.Mode{Grad: true}, func() {
			var got Tensor
			feed := func(end Tensor) Tensor {
				return lstm.Forward(libtorch.Cat(2, x, end.Unsqueeze(1).Expand(-1, 4, -1))).Square().Sum()
			}
			lstm.Given(constant, func(standIn Tensor) { got = feed(standIn) })
			inputs := append(nn.Values(params.All()), constant)
			want := libtorch.Grad(feed(constant), inputs, libtorch.FreeGraph)
			for i, gradient := range libtorch.Grad(got, inputs, libtorch.FreeGraph) {
				torchtest.Close(t, "a gradient", gradient.Doubles(), want[i].Doubles(), 1e-5)
			}
		})
	})
}

func TestDropoutKeepsTheMean(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		ones := w.Full(1, libtorch.Float32, 200_000)
		if nn.Dropout(0.25).Forward(ones) != ones {
			t.Error("dropout acted outside training")
		}
		w.In(libtorch.Mode{Dropout: true}, func() {
			y := nn.Dropout(0.25).Forward(ones)
			torchtest.Close(t, "mean and mean square", []float64{y.Mean().Item(), y.Square().Mean().Item()}, []float64{1, 4.0 / 3}, 0.01)
		})
	})
}

func TestInheritMatchesRowsByName(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		build := func(names []string, rows []float32, plain float32) *nn.Params {
			params := nn.NewParams(w)
			params.Root().Add("table", w.Floats(rows, len(rows), 1)).RowNames = names
			params.Root().Add("plain", w.Floats([]float32{plain}))
			return params
		}
		child := build([]string{"c", "new", "a"}, []float32{-1, -2, -3}, 0)
		if err := child.Inherit(build([]string{"a", "b", "c", "d"}, []float32{1, 2, 3, 4}, 9)); err != nil {
			t.Error(err)
		}
		torchtest.Close(t, "table", child.Find("table").Tensor().Doubles(), []float64{3, -2, 1}, 0)
		torchtest.Close(t, "plain", child.Find("plain").Tensor().Doubles(), []float64{9}, 0)
	})
}

func TestLoadingIsStrict(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	torchtest.Run(t, func(w *libtorch.Worker) {
		build := func(layer func(nn.Path, int, int) nn.Linear, out int) *nn.Params {
			params := nn.NewParams(w)
			layer(params.Root(), 3, out)
			return params
		}
		saved, loaded := build(nn.NewLinear, 2), build(nn.NewLinear, 2)
		if err := saved.Save(path); err != nil || loaded.Load(path) != nil {
			t.Error("a round trip failed", err)
		}
		torchtest.Close(t, "weight", loaded.All()[0].Tensor().Doubles(), saved.All()[0].Tensor().Doubles(), 0)
		if build(nn.NewLinear, 4).Load(path) == nil || build(nn.NewProjection, 2).Load(path) == nil {
			t.Error("weights of another model were loaded")
		}
		data, _ := os.ReadFile(path)
		for _, length := range []int{len(data) - 1, 20, 3} {
			_ = os.WriteFile(path, data[:length], 0o600)
			if err := loaded.Load(path); err == nil || !strings.Contains(err.Error(), "weights.safetensors is damaged") {
				t.Errorf("a file cut to %d bytes gave %v", length, err)
			}
		}
	})
}
