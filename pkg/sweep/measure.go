package sweep

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// outcome is a run's objective, as the mean over its tasks, and that of copying the input.
type outcome struct {
	measure        string
	score, copying float64
}

// measure reads dev only, and no judge's verdict.
func measure(folder, objective string) (o outcome, err error) {
	r, err := run.Open(folder)
	if err != nil {
		return o, err
	}
	selections, err := pipeline.Selections(r)
	if err != nil {
		return o, err
	}
	var scores, copying []float64
	for _, selection := range selections {
		dev, err := pipeline.ReadScore(r.Store(), selection.Final.Score)
		if err != nil {
			return o, err
		}
		own, name := [2]float64{}, objective
		switch {
		case len(dev.Outputs) == 0:
			continue
		case objective == "critic" || objective == "auto" && dev.Scores.BLEU == nil:
			name = "critic"
			own, err = pipeline.CriticScores(r, selection.Direction, dev.Outputs)
		case dev.Scores.BLEU == nil:
			err = fmt.Errorf("the objective is %s, but the dev set of %s has no references", objective, selection.Direction)
		case objective == "chrf":
			own = [2]float64{*dev.Scores.ChrF, *dev.Copy.ChrF}
		default:
			own, name = [2]float64{*dev.Scores.BLEU, *dev.Copy.BLEU}, "bleu"
		}
		if err != nil {
			return o, err
		}
		if scores, copying = append(scores, own[0]), append(copying, own[1]); o.measure != "" && o.measure != name {
			name = "bleu_or_critic"
		}
		o.measure = name
	}
	if scores == nil {
		return o, errors.New("no task has a dev set to rank by")
	}
	o.score, o.copying = stat.Mean(scores, nil), stat.Mean(copying, nil)
	return o, nil
}
