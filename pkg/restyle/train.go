// Package restyle is the Go API: the operations that the command line calls.
//
// An error for which fault.IsInput is true is the caller's to mend.
package restyle

import (
	"context"
	"errors"
	"slices"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/report"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Version is the program's.
const Version = "0.2.0"

// Training is a request to train.
type Training struct {
	Data     []string // corpus folders and tables
	Folder   string   // the run; an unfinished one goes on where it stopped
	Settings config.Settings

	// These may be nil.
	Log     *zap.Logger
	Found   func(*corpus.Corpus)                  // called before any training
	Observe func(stage string, event train.Event) // never called twice at once
}

// Train trains a run, and reports how each task did on dev. When ctx ends, it saves and returns ctx's cause.
func Train(ctx context.Context, t Training) (selections []pipeline.Selection, err error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	c, err := corpus.Read(t.Data, t.Settings.Data)
	if err != nil {
		return nil, err
	}
	tasks, err := prepare(c, t.Settings, nil)
	if err != nil {
		return nil, err
	}
	data := pipeline.NewData(c)
	wanted := run.Manifest{Program: Version, Libtorch: libtorch.Library().Version, Cohort: run.Cohort{Tasks: tasks, Data: data.Parts}}
	r, err := run.Acquire(t.Folder, t.Settings, wanted)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Release()) }()
	t.announce(c)
	if err := r.Append([]run.Stage{data.Stage}); err != nil {
		return nil, err
	}
	if err := data.Store(ctx, r.Store()); err != nil {
		return nil, err
	}
	return t.finish(ctx, r)
}

func (t *Training) check() error {
	if t.Log == nil {
		t.Log = zap.NewNop()
	}
	if err := t.Settings.Check(); err != nil {
		return err
	}
	_, err := compute.Choose(t.Settings)
	return err
}

// prepare splits a corpus that is to join earlier tasks, and lists its tasks that can be trained.
func prepare(c *corpus.Corpus, s config.Settings, earlier []*corpus.Task) ([]corpus.Direction, error) {
	if s.Data.Reserve < 0 && !pipeline.Reserves(s, append(corpus.Paired(c.Tasks), corpus.Directions(earlier)...)) {
		s.Data.Reserve = 0
	}
	if len(corpus.Paired(c.Tasks)) > 0 { // or its notes would hide why there are none
		c.Prepare(s.Data, earlier)
	}
	return trainableTasks(c)
}

func (t Training) announce(c *corpus.Corpus) {
	if t.Found != nil {
		t.Found(c)
	}
	for _, note := range c.Notes {
		t.Log.Warn(note)
	}
}

// finish runs the stages that are left, and writes the report.
func (t Training) finish(ctx context.Context, r *run.Run) ([]pipeline.Selection, error) {
	if err := pipeline.Execute(ctx, r, pipeline.Environment{Settings: t.Settings, Log: t.Log, Observe: t.Observe}); err != nil {
		return nil, err
	}
	selections, err := pipeline.Selections(r)
	if err != nil {
		return nil, err
	}
	for _, s := range selections {
		if task := zap.Stringer("task", s.Direction); s.NoBetterThanCopying() {
			t.Log.Warn("the model does not beat copying the input on dev: it needs more or cleaner pairs, or more steps", task)
		} else if s.CopyBLEU == nil {
			t.Log.Warn("dev has no references, so it is not known whether the model beats copying the input", task)
		}
	}
	return selections, report.Write(r)
}

// trainableTasks lists the tasks that have pairs, and notes the others.
func trainableTasks(c *corpus.Corpus) ([]corpus.Direction, error) {
	tasks, dropped := corpus.Paired(c.Tasks), slices.Clone(c.Notes)
	for _, task := range c.Tasks {
		if len(task.Rows[corpus.Train]) == 0 {
			c.Notes = append(c.Notes, task.String()+" is left out: it has no training pairs")
		}
	}
	switch {
	case len(tasks) > 0:
		return tasks, nil
	case len(dropped) > 0:
		return nil, fault.Inputf("the data has no training pairs (%s)", dropped[0])
	default:
		return nil, fault.Inputf("the data has no training pairs, which restyle needs: give it a table with a column for each style, " +
			"or a folder FROM-to-TO with train.FROM.txt and train.TO.txt")
	}
}
