package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"restyle/libtorch"
	"restyle/pkg/nn"
)

const reportEvery = 50

type loop[B any] struct {
	Job
	objective Objective[B]
	w         *libtorch.Worker
	groups    []*group
	params    []*nn.Param // of every group
	average   []Tensor    // nil unless weights are averaged
	best      []Tensor    // nil with no validation
	replayer  *libtorch.Replayer
	written   []Tensor // by a batch
	events    *eventLog
	state     state
}

// state is the part of a checkpoint that is not tensors.
type state struct {
	Result
	Stale      int           `json:"stale"` // validations since the best
	Counts     []int         `json:"counts"`
	ReportedAt time.Duration `json:"reported_at"`
	EventBytes int64         `json:"event_bytes"`
	Own        any           `json:"own,omitempty"`
}

// Run trains on the calling worker, going on from the folder's checkpoint if there is one, and leaves the best
// weights in the parameters. When ctx ends it saves a checkpoint and returns ctx's cause.
//
// Each step's batch and random numbers depend only on the seed and the step, so stopping changes nothing.
func Run[B any](ctx context.Context, w *libtorch.Worker, job Job, objective Objective[B]) (result Result, err error) {
	w.Scope(func() {
		l := newLoop(w, job, objective)
		if err = l.restore(); err != nil {
			return
		}
		defer l.events.close()
		defer l.replayer.Close()
		if err = l.run(ctx); err == nil {
			l.keepBest()
		}
		result = l.state.Result
		result.Graphs = l.replayer.Graphs()
	})
	return result, err
}

func newLoop[B any](w *libtorch.Worker, job Job, objective Objective[B]) *loop[B] {
	l := &loop[B]{Job: job, objective: objective, w: w}
	l.state.Own, l.state.Counts = objective.State, make([]int, len(objective.Groups))
	for _, g := range objective.Groups {
		l.groups, l.params = append(l.groups, newGroup(w, g, job.Settings)), append(l.params, g.Params...)
	}
	for _, g := range l.groups {
		l.written = append(l.written, g.flat, g.lossTotal)
	}
	if !objective.Repeatable {
		job.Graphs = nil
	}
	l.replayer = w.NewReplayer(job.Graphs, func(err error) { l.emit(Event{Kind: Plain, Cause: err.Error()}) })
	if job.Settings.Average > 0 {
		l.average = nn.Zeros(l.params)
	}
	if objective.Validate != nil {
		l.best = nn.Zeros(l.params)
	}
	return l
}

func (l *loop[B]) run(ctx context.Context) error {
	parts := 1
	prepare := func() (func() divided[B], func()) {
		return prepareAhead(inParts(l.objective.Batch, parts), l.state.Steps*l.Settings.Accumulate)
	}
	batches, stopPreparing := prepare()
	defer func() { stopPreparing() }()
	l.emit(Event{Kind: Began})
	began, saved := time.Now().Add(-l.state.Elapsed), time.Now()
	for l.state.Stop == "" {
		if stopped := context.Cause(ctx); stopped != nil || l.Folder != "" && time.Since(saved) > l.Settings.SaveEvery {
			if err := l.save(); err != nil {
				return err
			} else if stopped != nil {
				return stopped
			}
			saved = time.Now()
		}
		for !l.step(batches) {
			stopPreparing()
			parts *= 2
			batches, stopPreparing = prepare()
			l.emit(Event{Kind: Divided})
		}
		l.state.Elapsed = time.Since(began)
		if err := l.afterStep(); err != nil {
			return err
		}
	}
	l.emit(Event{Kind: Ended, Stop: l.state.Stop})
	return l.events.err
}

// step updates every group once. It reads nothing back from the device. If that runs out of memory on a batch
// which could be taken in more parts, it updates nothing.
func (l *loop[B]) step(nextBatch func() divided[B]) (fitted bool) {
	seeds := rand.NewPCG(l.Seed, uint64(l.state.Steps))
	for range l.Settings.Accumulate {
		batch := nextBatch()
		for _, part := range batch.parts {
			if !l.w.Fits(batch.divisible, func() { l.learn(part, seeds.Uint64()) }) {
				l.replayer.Close() // whose memory is needed
				for _, g := range l.groups {
					g.count = 0
				}
				return false
			}
		}
	}
	l.w.Scope(func() {
		for _, g := range l.groups {
			g.update(RateFactor(l.Settings, l.state.Steps))
		}
		if l.state.Steps++; l.average != nil {
			libtorch.MoveAllToward(l.average, nn.Values(l.params), averageShare(l.Settings, l.state.Steps))
		}
	})
	return true
}

// learn adds a batch's gradients to its groups'.
func (l *loop[B]) learn(batch B, seed uint64) {
	var counts []int
	mode := libtorch.Mode{Grad: true, Dropout: true, SecondOrder: l.objective.SecondOrder, Compute: l.Compute}
	l.replayer.Run(seed, l.written, func() { l.w.In(mode, func() { counts = l.addGradients(l.loss(batch)) }) })
	for i, count := range counts {
		l.groups[i].count += count
		l.state.Counts[i] += count
	}
}

// loss leaves alive only what the backward pass needs, which that then frees as it goes.
func (l *loop[B]) loss(batch B) (loss Loss) {
	l.w.Scope(func() {
		loss = l.objective.Loss(batch)
		for _, t := range append(slices.Concat(loss.Gradients...), loss.Sums...) {
			t.Escape()
		}
	})
	return loss
}

// addGradients changes only tensors, and returns what each group's gradients sum over.
func (l *loop[B]) addGradients(loss Loss) []int {
	counts := make([]int, len(l.groups))
	for i, g := range l.groups {
		if i >= len(loss.Sums) || !loss.Sums[i].Defined() {
			continue
		}
		var gradients []Tensor
		switch {
		case i < len(loss.Gradients) && loss.Gradients[i] != nil:
			gradients = loss.Gradients[i]
		case i < len(loss.Sums)-1:
			gradients = libtorch.Grad(loss.Sums[i], nn.Values(g.Params), libtorch.KeepGraph)
		default:
			gradients = libtorch.Grad(loss.Sums[i], nn.Values(g.Params), libtorch.FreeGraph)
		}
		l.w.NoGrad(func() { g.add(loss.Sums[i], gradients) })
		counts[i] = loss.Count
	}
	return counts
}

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

func (l *loop[B]) emit(event Event) {
	event.Time, event.Step, event.Steps = time.Now(), l.state.Steps, l.Settings.Steps
	if event.Kind != Stepped {
		l.events.write(event)
	}
	if l.Observe != nil {
		l.Observe(event)
	}
}
