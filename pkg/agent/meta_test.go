package agent_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/meta"
	"restyle/pkg/nn"
)

var secondOrder = config.Meta{InnerRate: 0.3, SecondOrder: true}

// Each group's meta-gradient, through two inner steps of every group, along a random direction.
func TestMetaGradientsMatchFiniteDifferences(t *testing.T) {
	forEachModel(t, func(t *testing.T, w *libtorch.Worker, a *agent.Agent, pairs []pair) {
		batch := func(pairs []pair) agent.PairBatch { return a.LayOut(pairs, rand.New(rand.NewPCG(1, 1))) }
		episode := meta.Episode[agent.PairBatch]{Support: []agent.PairBatch{batch(pairs[:2]), batch(pairs[1:3])}, Query: batch(pairs[2:4])}
		all, values := a.Model.Params().All(), torchtest.Doubles(nn.Values(a.Model.Params().All())...)
		for i, group := range a.Groups() {
			directions := make([]libtorch.Tensor, len(all))
			for j, p := range all {
				if directions[j] = w.Normal(0.1, values[j].Shape()...); !slices.Contains(group.Params, p) {
					directions[j].Fill(0)
				}
			}
			w.In(libtorch.Mode{Grad: true, Dropout: true, Compute: libtorch.Float64}, func() {
				torchtest.CheckGradients(t, []libtorch.Tensor{w.Doubles([]float64{0})}, func(distance []libtorch.Tensor) (loss libtorch.Tensor) {
					moved := make([]libtorch.Tensor, len(all))
					for j, value := range values {
						moved[j] = value.Add(directions[j].Mul(distance[0]))
					}
					w.Seed(1) // the same samples of a latent space each time
					nn.With(all, moved, func() { loss = meta.QueryLoss(a.Groups(), agent.PairBatch.Loss, episode, secondOrder).Sums[i] })
					return loss
				})
			})
		}
	})
}

// twiceDifferentiable are operators with a second derivative on every device. Those that make constants need none.
// The CPU would also pass lstm, which cuDNN does not. Only a CPU calls oneDNN's, behind derivatives of our own.
var twiceDifferentiable = strings.Fields(`
	_to_copy add addcmul cat constant_pad_nd exp expand gather index_select layer_norm linear log log_softmax matmul max mul narrow
	neg relu reshape scatter_add select sigmoid softmax softplus split_with_sizes squeeze stack sub sum tanh transpose unbind unsqueeze
	sigmoid_backward tanh_backward addmm_ gelu rms_norm contiguous detach empty eye full bernoulli_ normal_ view mkldnn::_reorder_linear_weight mkldnn::_linear_pointwise`)

func TestInnerStepsUseOnlyOperatorsWithSecondDerivativesOnCUDA(t *testing.T) {
	forEachModel(t, func(t *testing.T, w *libtorch.Worker, a *agent.Agent, pairs []pair) {
		used := func(s config.Meta) (others []string) {
			w.In(libtorch.Mode{Grad: true, Dropout: true}, func() {
				batch := a.LayOut(pairs, rand.New(rand.NewPCG(1, 1)))
				for operator := range maps.Keys(w.Trace(func() { meta.Adapt(a.Groups(), agent.PairBatch.Loss, batch, s) })) {
					if name, _, _ := strings.Cut(operator, "."); !slices.Contains(twiceDifferentiable, name) {
						others = append(others, name)
					}
				}
			})
			return others
		}
		if others := used(secondOrder); others != nil {
			t.Errorf("an inner step calls %v", others)
		}
		if others := used(config.Meta{InnerRate: 0.3}); !slices.Contains(others, "lstm") && !a.Pretrained() {
			t.Errorf("first order should take the fused LSTM, but calls only %v", others)
		}
	})
}
