package agent_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/nn"
	"restyle/pkg/pretrained/pretrainedtest"
	"restyle/pkg/search"
)

var (
	toOld  = corpus.Direction{From: "new", To: "old"}
	toLoud = corpus.Direction{From: "new", To: "loud"}
	// Twice over, so that every word is common enough for the vocabularies.
	fewPairs = slices.Repeat([]model.Pair{
		model.NewPair(toOld, "And you have the key, Ada.", "Thou hast the key, Ada, the key."),
		model.NewPair(toLoud, "Go.", "GO!"),
		model.NewPair(toOld, "You go home.", "Homeward thou goest."),
	}, 2)
)

type pair = model.Pair

// forEachModel runs a test on a small untrained model of every kind that has weights, with pairs that suit it.
func forEachModel(t *testing.T, test func(t *testing.T, w *libtorch.Worker, a *agent.Agent, pairs []pair)) {
	for _, kind := range []string{"copy", "atts2s", "atts2s/separate", "crossalign", "vae", "deleteretrieve", "sttbt", "t5/lora", "t5/full"} {
		t.Run(kind, func(t *testing.T) {
			settings, pairs := config.Default().Model, slices.Clone(fewPairs)
			settings.Kind, settings.Outputs, _ = strings.Cut(kind, "/")
			settings.T5, settings.Pretrained = config.T5{Method: settings.Outputs, Rank: 2, Alpha: 2}, pretrainedtest.Pin(t, "t5")
			settings.Width, settings.Layers, settings.Salience, settings.CrossAlign.Temperature = 6, 2, 2, 0.5
			for i, p := range pairs {
				if !settings.LearnsPairs() {
					pairs[i] = pair{Direction: model.Within(i % 3 % 2), Source: p.Target, Target: p.Target}
				}
			}
			torchtest.Run(t, func(w *libtorch.Worker) {
				a, err := agent.New(w, settings, pairs)
				if err != nil {
					panic(err)
				}
				for _, p := range a.Model.Params().All() {
					if strings.Contains(p.Name, "lora_B") { // whose zeros would hide A
						p.Tensor().Assign(w.Normal(0.1, p.Tensor().Shape()...))
					}
				}
				a.Settle(pairs)
				test(t, w, a, pairs)
			})
		})
	}
}

func TestModelDerivativesMatchFiniteDifferences(t *testing.T) {
	forEachModel(t, func(t *testing.T, w *libtorch.Worker, a *agent.Agent, pairs []pair) {
		m := a.Model
		params, batch := m.Params().All(), m.Prepare(pairs[1:3], model.Layout{Noise: rand.New(rand.NewPCG(1, 1))})
		loss := func(values []libtorch.Tensor) (sum libtorch.Tensor) {
			nn.With(params, values, func() { sum = batch.LogLikelihoods().Sum() })
			return sum
		}
		values := torchtest.Doubles(nn.Values(params)...)
		w.In(libtorch.Mode{Grad: true, Compute: libtorch.Float64}, func() { torchtest.CheckGradients(t, values, loss) })

		// Second derivatives, along one random direction through all the parameters.
		directions := make([]libtorch.Tensor, len(values))
		for i, value := range values {
			directions[i] = w.Normal(0.1, value.Shape()...)
		}
		w.In(libtorch.Mode{Grad: true, SecondOrder: true, Compute: libtorch.Float64}, func() {
			torchtest.CheckGradients(t, []libtorch.Tensor{w.Doubles([]float64{0})}, func(distance []libtorch.Tensor) libtorch.Tensor {
				moved := make([]libtorch.Tensor, len(values))
				for i, value := range values {
					moved[i] = value.Add(directions[i].Mul(distance[0]))
				}
				return torchtest.Slope(loss)(moved)
			})
		})
	})
}

func TestLikelihoodIgnoresTheBatchAndItsPadding(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ *libtorch.Worker, a *agent.Agent, pairs []pair) {
		m := a.Model
		var alone []float64
		for i := range pairs {
			alone = append(alone, m.Prepare(pairs[i:i+1], model.Layout{}).LogLikelihoods().Item())
		}
		torchtest.Close(t, "together", m.Prepare(pairs, model.Layout{Length: 16}).LogLikelihoods().Doubles(), alone, 1e-5)
	})
}

// scoreStepByStep is the log-probability of each sentence's given output, followed by End.
func scoreStepByStep(state search.State, outputs [][]int) []float64 {
	totals, read := make([]float64, len(outputs)), slices.Repeat([][]int{{search.Start}}, len(outputs))
	for t := 0; slices.ContainsFunc(outputs, func(output []int) bool { return t <= len(output) }); t++ {
		next := state.Step(read)
		for i, output := range outputs {
			if t <= len(output) {
				read[i] = []int{append(slices.Clip(output), search.End)[t]}
				totals[i] += next.Select(0, i).Doubles()[read[i][0]]
			}
		}
	}
	return totals
}

func TestDecodingAgreesWithTraining(t *testing.T) {
	forEachModel(t, func(t *testing.T, _ *libtorch.Worker, a *agent.Agent, pairs []pair) {
		m := a.Model
		var inputs []model.Input
		var outputs, starts [][]int
		if a.Slotted {
			pairs[1].Direction, pairs[2].Direction = model.Towards(0), model.Towards(1)
		}
		if a.Settings.Kind == "sttbt" { // which decodes one style at a time
			pairs = pairs[1:2]
		}
		for _, pair := range pairs {
			inputs, starts = append(inputs, pair.Input), append(starts, []int{search.Start})
		}
		state, lexicons := m.Start(inputs, 0)
		for i, pair := range pairs {
			if speller, spells := m.(model.Speller); spells {
				pair.Target = speller.Spell(pair.Target)
			}
			outputs = append(outputs, lexicons[i].Numbers(pair.Target))
		}
		torchtest.Close(t, "step by step", scoreStepByStep(state, outputs), m.Prepare(pairs, model.Layout{}).LogLikelihoods().Doubles(), 1e-5)
		if a.Pretrained() { // which gives up the probability of its special tokens
			return
		}
		state, _ = m.Start(inputs, 0)
		torchtest.Close(t, "total probability", state.Step(starts).Exp().SumOver(2).Doubles(), slices.Repeat([]float64{1}, len(inputs)), 1e-5)
	})
}
