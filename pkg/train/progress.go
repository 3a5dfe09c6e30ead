package train

import (
	"fmt"
	"math"

	"restyle/libtorch"
	"restyle/pkg/nn"
)

const reportEvery = 50

// afterStep reports, validates and decides whether to stop.
func (l *loop[B]) afterStep() error {
	s, settings := &l.state, l.Settings
	l.emit(Event{Kind: Stepped})
	if s.Steps >= settings.Steps {
		s.Stop = AllSteps
	} else if settings.MaxTime > 0 && s.Elapsed >= settings.MaxTime {
		s.Stop = OutOfTime
	}
	validates := l.objective.Validate != nil && (s.Stop != "" || s.Steps%settings.ValidateEvery == 0)
	if s.Stop != "" || validates || s.Steps%reportEvery == 0 {
		if err := l.checkFinite(); err != nil {
			return err
		}
		l.report()
	}
	if validates {
		l.validate()
	}
	return l.events.err
}

func (l *loop[B]) checkFinite() error {
	for _, g := range l.groups {
		if total := g.lossTotal.Item(); g.skipped.Item() > 0 || math.IsNaN(total) || math.IsInf(total, 0) {
			return fmt.Errorf("the loss of %s stopped being finite by step %d; its last good checkpoint is kept: "+
				"train anew with a lower train.learning_rate, or with precision fp32", g.Name, l.state.Steps)
		}
	}
	return nil
}

func (l *loop[B]) report() {
	s := &l.state
	event := Event{Kind: Reported, Loss: map[string]float64{}, Rate: l.Settings.LearningRate * RateFactor(l.Settings, s.Steps-1)}
	event.Speed = float64(s.Counts[0]) / (s.Elapsed - s.ReportedAt).Seconds()
	l.w.Scope(func() {
		for i, g := range l.groups {
			if s.Counts[i] > 0 {
				event.Loss[g.Name] = g.lossTotal.Item() / float64(s.Counts[i])
			}
			g.lossTotal.Fill(0)
		}
	})
	clear(s.Counts)
	s.ReportedAt, event.Tensors = s.Elapsed, l.w.Live()
	l.emit(event)
}

// candidate is the weights that are validated and kept.
func (l *loop[B]) candidate() []Tensor {
	if l.average != nil {
		return l.average
	}
	return nn.Values(l.params)
}

func (l *loop[B]) validate() {
	s := &l.state
	var score float64
	l.w.Scope(func() {
		nn.With(l.params, l.candidate(), func() { score = l.objective.Validate() })
	})
	l.emit(Event{Kind: Validated, Score: &score})
	if s.BestStep == 0 || score >= s.BestScore { // of equals, the better trained
		s.BestStep, s.BestScore, s.Stale = s.Steps, score, 0
		libtorch.AssignAll(l.best, l.candidate())
	} else if s.Stale++; s.Stale == l.Settings.Patience && s.Stop == "" {
		s.Stop = NoGain
	}
}

func (l *loop[B]) keepBest() {
	if l.best != nil {
		libtorch.AssignAll(nn.Values(l.params), l.best)
	} else if l.average != nil {
		libtorch.AssignAll(nn.Values(l.params), l.average)
	}
}
