package sweep

import (
	"fmt"
	"slices"

	"restyle/pkg/pipeline"
	"restyle/pkg/train"
)

// ASHA (Li et al., 2020): at each rung, a share of a stage's steps, a trial goes on only if it is among the best
// 1/reduction of those that have got there. It never waits for others.
const reduction, leastRivals = 3, 2

var rungs = []float64{0.25, 0.5}

// falls records a validation, and reports whether the trial should stop. Only the first stage that a trial trains an
// agent in judges it, or a trial with many tasks would have to win again in each.
func (s *State) falls(t *Trial, event pipeline.StageEvent) bool {
	if event.Kind != train.Validated || !pipeline.TrainsAgent(event.Stage) || event.Step >= event.Steps {
		return false
	}
	if t.Rungs == nil {
		t.Rungs, t.JudgedOn = map[string]float64{}, event.Stage
	}
	for _, share := range rungs {
		rung := fmt.Sprint(event.Stage, " at ", share)
		if _, passed := t.Rungs[rung]; passed || float64(event.Step) < share*float64(event.Steps)-1 {
			continue
		}
		var rivals []float64
		for _, other := range s.Trials {
			if score, reached := other.Rungs[rung]; reached {
				rivals = append(rivals, score)
			}
		}
		t.Rungs[rung] = *event.Score
		count := len(rivals)
		better := len(slices.DeleteFunc(rivals, func(score float64) bool { return score <= *event.Score }))
		if event.Stage == t.JudgedOn && count >= leastRivals && better >= (count+1)/reduction {
			return true
		}
	}
	return false
}
