package train

import (
	"context"
	"math/rand/v2"
	"time"

	"restyle/libtorch"
	"restyle/pkg/nn"
)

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
	l.state.Counts = make([]int, len(objective.Groups))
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
			if !l.w.Fits(batch.divisible || l.replayer.Graphs() > 0, func() { l.learn(part, seeds.Uint64()) }) {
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
	mode := libtorch.Mode{Grad: true, Dropout: true, Compute: l.Compute}
	l.replayer.Run(seed, l.written, func() { l.w.In(mode, func() { counts = l.addGradients(LossAlone(l.w, l.objective.Loss, batch)) }) })
	for i, count := range counts {
		l.groups[i].count += count
		l.state.Counts[i] += count
	}
}

// addGradients changes only tensors, and returns what each group's gradients sum over.
func (l *loop[B]) addGradients(loss Loss) []int {
	counts := make([]int, len(l.groups))
	for i, g := range l.groups {
		if i >= len(loss.Sums) || !loss.Sums[i].Defined() {
			continue
		}
		graph := libtorch.FreeGraph
		if i < len(loss.Sums)-1 {
			graph = libtorch.KeepGraph
		}
		gradients := libtorch.Grad(loss.Sums[i], nn.Values(g.Params), graph)
		l.w.NoGrad(func() { g.add(loss.Sums[i], gradients) })
		counts[i] = loss.Count
	}
	return counts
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
