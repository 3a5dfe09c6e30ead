package agent_test

import (
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/nn"
	"restyle/pkg/train"
)

// Every model's step, and its meta-step, must suit a GPU: it reads nothing back, and its graph serves other words of the same lengths.
func TestStepsReadNothingBackAndReplay(t *testing.T) {
	forEachModel(t, func(t *testing.T, w *libtorch.Worker, a *agent.Agent, pairs []pair) {
		settings := config.Default()
		s := settings.Train
		s.Steps, s.BatchSentences, s.LearningRate, settings.Meta.Steps = 12, len(pairs), 1e-3, 8
		objective, planned := a.PairsObjective(pairs, s, 1)
		checkReplays(t, w, a, objective, planned)
		metaObjective, planned := a.MetaObjective([][]pair{{pairs[0], pairs[3]}}, settings.Meta, planned, 1)
		checkReplays(t, w, a, metaObjective, planned)
	})
}

func checkReplays[B any](t *testing.T, w *libtorch.Worker, a *agent.Agent, objective train.Objective[B], settings config.Train) {
	t.Helper()
	var reads int
	fit := func(graphs libtorch.Graphs) (weights []float64, result train.Result) {
		values := nn.Values(a.Model.Params().All())
		first := nn.Zeros(a.Model.Params().All())
		libtorch.AssignAll(first, values)
		defer libtorch.AssignAll(values, first)
		var err error
		reads = w.Trace(func() {
			result, err = train.Run(t.Context(), w, train.Job{Settings: settings, Graphs: graphs}, objective)
		})["read"]
		if err != nil {
			t.Error(err)
		}
		for _, value := range values {
			weights = append(weights, value.Doubles()...)
		}
		return weights, result
	}
	graphs := torchtest.Graphs(w)
	want, _ := fit(nil)
	if lastReport := 3 * len(objective.Groups); reads > lastReport {
		t.Errorf("%d reads in %d steps, want only the last report's %d", reads, settings.Steps, lastReport)
	}
	got, result := fit(graphs)
	if result.Graphs == 0 {
		t.Error("no step was replayed")
	}
	tolerance := 0.0
	if w.Device().IsCUDA() { // Adam gives even rounding error a whole step
		tolerance = 2 * settings.LearningRate * float64(settings.Steps)
	}
	torchtest.Close(t, "the weights after replays", got, want, tolerance)
}
