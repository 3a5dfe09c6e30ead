// Package restyle is the Go API: the operations that the command line calls.
//
// An error for which fault.IsInput is true is the caller's to mend.
package restyle

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/pipeline"
	"restyle/pkg/report"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Version is the program's.
const Version = "0.4.0"

// Training is a request to train.
type Training struct {
	Data     []string       // corpus folders and tables
	BaseData []string       // for Train: more of them, whose tasks only the base learns
	Prose    []corpus.Prose // documents, as unpaired text
	Folder   string         // the run; an unfinished one goes on where it stopped
	Settings config.Settings
	With     []string // for Add: the run's styles to which new unpaired styles get tasks; all if empty
	Program  string   // restyle's path, for Slurm's jobs; if empty, they look for it on the PATH

	// These may be nil.
	Log     *zap.Logger
	Checked func(Findings)                        // called before any training
	Observe func(stage string, event train.Event) // never called twice at once
}

// Train trains a run, and reports how each task did on dev. When ctx ends, it saves and returns ctx's cause.
func Train(ctx context.Context, t Training) (selections []pipeline.Selection, err error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	c, tasks, err := t.readData()
	if err != nil {
		return nil, err
	}
	if t.Settings, err = t.pin(ctx, t.Settings); err != nil {
		return nil, err
	}
	data := pipeline.NewData(c)
	wanted := run.Manifest{Program: Version, Libtorch: libtorch.Library().Version, Data: data.Parts}
	if wanted.Tasks, wanted.BaseTasks, err = t.divide(tasks); err != nil {
		return nil, err
	}
	r, err := run.Acquire(t.Folder, t.Settings, wanted)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Release()) }()
	t.announce(c, t.Settings)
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
	if err := t.Settings.Check(); err != nil || t.Settings.OnCluster() {
		return err
	}
	_, err := compute.Choose(t.Settings)
	return err
}

func (t Training) announce(c *corpus.Corpus, s config.Settings) {
	if t.Checked != nil {
		t.Checked(findings(c, s))
	}
	for _, note := range c.Notes {
		t.Log.Warn(note)
	}
}

// finish runs the stages that are left, and writes the report.
func (t Training) finish(ctx context.Context, r *run.Run) (selections []pipeline.Selection, err error) {
	tracker := t.track(r)
	defer func() { tracker.end(ctx, selections, err) }()
	if err := pipeline.Execute(ctx, r, pipeline.Environment{Settings: t.Settings, Program: t.Program, Version: Version, Log: t.Log, Observe: tracker.observe}); err != nil {
		return nil, err
	}
	if selections, err = pipeline.Selections(r); err != nil {
		return nil, err
	}
	for _, s := range selections {
		for _, warning := range warnings(s) {
			t.Log.Warn(warning, zap.Stringer("task", s.Direction))
		}
	}
	return selections, report.Write(r)
}
