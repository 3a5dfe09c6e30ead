// Package meta is model-agnostic meta-learning (Finn et al., 2017), as ST²'s algorithm 1 uses it. It knows a model
// only through the parameter groups and the loss of an objective.
package meta

import (
	"math/rand/v2"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

// Tensor is short for libtorch's.
type Tensor = libtorch.Tensor

// Episode is one task's part in a meta-step: a support batch for each inner step, and a query batch.
type Episode[B any] struct {
	Support []B
	Query   B
}

// Task gives batches of a task's support and query sets. turn counts that set's batches, and progress is the share
// of meta-training that is done.
type Task[B any] struct {
	Support, Query func(turn int, progress float64, part train.Part) B
}

// Divide splits a task's examples into its support and query sets. A lone example serves in both.
func Divide[E any](examples []E, s config.Meta, seed uint64) (support, query []E) {
	shuffled := slices.Clone(examples)
	rand.New(rand.NewPCG(seed, seed)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	cut := max(1, int(s.QueryShare*float64(len(shuffled))))
	return shuffled[min(cut, len(shuffled)-1):], shuffled[:cut]
}

// Objective meta-learns the groups. An update sums the query losses of up to s.Tasks tasks, which take turns.
// The trainer takes them one at a time, so memory does not grow with their number.
func Objective[B any](groups []train.Group, loss func(B) train.Loss, tasks []Task[B], s config.Meta, settings config.Train) (train.Objective[Episode[B]], config.Train) {
	settings.Steps, settings.ValidateEvery, settings.Accumulate = s.Steps, s.Steps, min(s.Tasks, len(tasks))
	settings.WeightDecay = max(0, settings.WeightDecay)
	return train.Objective[Episode[B]]{
		Groups: groups,
		Batch: func(index int, part train.Part) Episode[B] {
			task, turn := tasks[index%len(tasks)], index/len(tasks)
			progress := float64(index) / float64(settings.Steps*settings.Accumulate)
			episode := Episode[B]{Query: task.Query(turn, progress, part)}
			for k := range s.InnerSteps {
				episode.Support = append(episode.Support, task.Support(turn*s.InnerSteps+k, progress, part))
			}
			return episode
		},
		Loss: func(episode Episode[B]) train.Loss { return QueryLoss(groups, loss, episode, s) },
	}, settings
}

// QueryLoss is L_t(f_θt) for each group: the loss on the query batch after the inner steps, as a function of the
// weights before them.
func QueryLoss[B any](groups []train.Group, loss func(B) train.Loss, episode Episode[B], s config.Meta) (query train.Loss) {
	if len(episode.Support) == 0 {
		return loss(episode.Query) // which is differentiated only once, so it may use fused operators
	}
	var params []*nn.Param
	for _, g := range groups {
		params = append(params, g.Params...)
	}
	fast := Adapt(groups, loss, episode.Support[0], s)
	episode.Support = episode.Support[1:]
	nn.With(params, fast, func() { query = QueryLoss(groups, loss, episode, s) })
	return query
}

// Adapt is one inner step, θt - α∇L_t. It returns the weights of all the groups, each of which has descended its own
// loss. In first order the gradient counts as a constant.
func Adapt[B any](groups []train.Group, loss func(B) train.Loss, support B, s config.Meta) (fast []Tensor) {
	w := groups[0].Params[0].Tensor().Worker()
	mode, graph := w.Mode(), libtorch.KeepGraph
	if mode.SecondOrder = s.SecondOrder; s.SecondOrder {
		graph = libtorch.ExtendGraph
	}
	w.Scope(func() {
		w.In(mode, func() {
			l := train.LossAlone(w, loss, support)
			for i, g := range groups {
				weights := nn.Values(g.Params)
				if i < len(l.Sums) && l.Sums[i].Defined() {
					rate := w.Scalar(-s.InnerRate/float64(l.Count), weights[0].DType())
					for j, gradient := range libtorch.Grad(l.Sums[i], weights, graph) {
						if gradient.Defined() {
							weights[j] = weights[j].AddProduct(gradient, rate).Escape()
						}
					}
				}
				fast = append(fast, weights...)
			}
		})
	})
	return fast
}
