package sweep

import (
	"math/rand/v2"
	"slices"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/tpe"
)

// suggest gives a trial at a point that none has had, or nil if it finds none.
func (s *State) suggest(space []Dimension) (*Trial, error) {
	const attempts, guidedAttempts = 1000, 10
	number := len(s.Trials) + 1
	random := rand.New(rand.NewPCG(uint64(s.Seeds[0]), uint64(number)))
	for attempt := range attempts {
		t, rest := &Trial{Number: number, State: Running, Point: map[string]any{}, Places: map[string]float64{}}, len(s.Trials)+attempt
		for _, d := range slices.Backward(space) {
			switch {
			case s.Search == "grid":
				t.Places[d.Key], rest = float64(rest%len(d.Values)), rest/len(d.Values)
			case s.Search == "tpe" && attempt < guidedAttempts:
				place, err := s.sampleTPE(d, random.Int64())
				if t.Places[d.Key] = place; err != nil {
					return nil, err
				}
			default:
				t.Places[d.Key] = random.Float64()
				if d.Values != nil {
					t.Places[d.Key] = float64(random.IntN(len(d.Values)))
				}
			}
			t.Point[d.Key] = d.at(t.Places[d.Key])
		}
		if point := describe(t.Point); !slices.ContainsFunc(s.Trials, func(old *Trial) bool { return describe(old.Point) == point }) {
			return t, nil
		}
	}
	return nil, nil
}

// sampleTPE asks the tree-structured Parzen estimator. Pruned and failed trials count as the worst.
func (s *State) sampleTPE(d Dimension, seed int64) (float64, error) {
	const randomTrials = 6
	study, err := goptuna.CreateStudy("sweep", goptuna.StudyOptionDirection(goptuna.StudyDirectionMaximize), goptuna.StudyOptionLogger(nil))
	for _, t := range s.Trials {
		past := goptuna.FrozenTrial{State: goptuna.TrialStatePruned, InternalParams: t.Places}
		if t.State == Done {
			past.State, past.Value = goptuna.TrialStateComplete, *t.Score
		}
		if err == nil && t.State != Running {
			_, err = study.Storage.CloneTrial(study.ID, past)
		}
	}
	if err != nil {
		return 0, err
	}
	var distribution any = goptuna.UniformDistribution{High: 1}
	if d.Values != nil {
		distribution = goptuna.CategoricalDistribution{Choices: make([]string, len(d.Values))}
	}
	sampler := tpe.NewSampler(tpe.SamplerOptionSeed(seed), tpe.SamplerOptionNumberOfStartupTrials(randomTrials),
		tpe.SamplerOptionGammaFunc(func(trials int) int { return min((trials+3)/4, 25) }))
	return sampler.Sample(study, goptuna.FrozenTrial{}, d.Key, distribution)
}
