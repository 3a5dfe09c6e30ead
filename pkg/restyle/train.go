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
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Version is the program's.
const Version = "0.1.0"

// Training is a request to train.
type Training struct {
	Data     []string // corpus folders and tables
	Folder   string   // the run; an unfinished one goes on where it stopped
	Settings config.Settings

	// These may be nil.
	Log     *zap.Logger
	Found   func(*corpus.Corpus) // called before any training
	Observe func(stage string, event train.Event)
}

// Train trains a run, and reports how each task did on dev. When ctx ends, it saves and returns ctx's cause.
func Train(ctx context.Context, t Training) (selections []pipeline.Selection, err error) {
	if t.Log == nil {
		t.Log = zap.NewNop()
	}
	if err := t.Settings.Check(); err != nil {
		return nil, err
	}
	if _, err := compute.Choose(t.Settings); err != nil {
		return nil, err
	}
	c, err := corpus.Load(t.Data, t.Settings.Data)
	if err != nil {
		return nil, err
	}
	tasks, err := trainableTasks(c)
	if err != nil {
		return nil, err
	}
	data := pipeline.NewData(c)
	r, err := run.Acquire(t.Folder, t.Settings, run.Manifest{Program: Version, Libtorch: libtorch.Library().Version, Tasks: tasks, Data: data.Parts})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Release()) }()
	if t.Found != nil {
		t.Found(c)
	}
	for _, note := range c.Notes {
		t.Log.Warn(note)
	}
	if err := r.Append(pipeline.Plan(r, data)); err != nil {
		return nil, err
	}
	if err := pipeline.Execute(ctx, r, data, pipeline.Environment{Settings: t.Settings, Log: t.Log, Observe: t.Observe}); err != nil {
		return nil, err
	}
	selections, err = pipeline.Selections(r)
	for _, s := range selections {
		if task := zap.Stringer("task", s.Direction); s.NoBetterThanCopying() {
			t.Log.Warn("the model does not beat copying the input on dev: it needs more or cleaner pairs, or more steps", task)
		} else if s.CopyBLEU == nil {
			t.Log.Warn("dev has no references, so it is not known whether the model beats copying the input", task)
		}
	}
	return selections, err
}

// trainableTasks lists the tasks that have pairs, and notes the others.
func trainableTasks(c *corpus.Corpus) (tasks []corpus.Direction, err error) {
	dropped := slices.Clone(c.Notes)
	for _, task := range c.Tasks {
		if len(task.Rows[corpus.Train]) > 0 {
			tasks = append(tasks, task.Direction)
		} else {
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
