package restyle

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// addable is the settings in which added tasks may differ from their run. The rest holds for all tasks together.
var addable = []string{"seed", "precision", "data", "model", "agents.fine_tune", "semi", "unpaired", "judge", "train", "partner", "pretrained", "pretrained_revision", "pretrained_digest"}

// AddSettings gives the settings for adding to a run: its own, then RESTYLE_* variables, then each KEY=VALUE.
func AddSettings(folder string, assignments ...string) (config.Settings, error) {
	r, err := run.Open(folder)
	if err != nil {
		return config.Settings{}, err
	}
	r.Settings.Data.Targets, r.Settings.Data.Unit = nil, "auto" // they describe the run's own data
	return r.Settings.Override(assignments)
}

// Add trains the tasks of t.Data that a finished run lacks. They join that run or, if t.Folder is set, a copy of
// it there. Its agents stay as they are. When ctx ends, Add saves, and the same call goes on from there.
func Add(ctx context.Context, folder string, t Training) (selections []pipeline.Selection, err error) {
	original, err := run.Open(folder)
	if err != nil {
		return nil, err
	}
	if _, err := pipeline.Selections(original); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	if changes := t.Settings.Changes(original.Settings, addable...); len(changes) > 0 {
		return nil, fault.Inputf("%s, but it holds for the whole run: add cannot change it", changes[0])
	}
	if t.Settings, err = t.pin(ctx, t.Settings); err != nil {
		return nil, err
	}
	a, err := t.readAddition(original)
	if err != nil {
		return nil, err
	}
	r, err := run.AcquireCopy(ctx, cmp.Or(t.Folder, folder), original)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Release()) }()
	if len(r.Additions) != len(original.Additions) { // a copy that has gone further, or another add just now
		if a, err = t.readAddition(r); err != nil {
			return nil, err
		}
	}
	var stages []run.Stage
	if a.corpus != nil {
		t.announce(a.corpus, a.settings)
		if err := a.data.Store(ctx, r.Store()); err != nil {
			return nil, err
		}
		r.Additions, stages = append(r.Additions, a.cohort), append(stages, a.data.Stage)
	}
	if err := r.Append(stages); err != nil {
		return nil, err
	}
	return t.finish(ctx, r)
}

// addition is tasks that are ready to join a run. It is empty if the run has recorded the same request.
type addition struct {
	corpus   *corpus.Corpus
	data     pipeline.Data
	settings config.Settings
	cohort   run.Cohort
}

func (t Training) readAddition(r *run.Run) (a addition, err error) {
	c, err := corpus.Read(t.Data, t.Settings.Data, t.Prose...)
	if err != nil {
		return a, err
	}
	read := pipeline.NewData(c).Stage.ID + strings.Join(t.With, "\n")
	request := func(keys map[string]any) string { // an earlier release recorded fewer
		return run.Digest([]any{read, t.Settings.Shaping(slices.Collect(maps.Keys(keys))...)})
	}
	if slices.ContainsFunc(r.Additions, func(earlier run.Cohort) bool { return earlier.Request == request(earlier.Settings) }) {
		return a, nil
	}
	inspect(c, t.Settings)
	settings := t.Settings
	settings.Data.Unit = c.Unit(settings.Data)
	c.Divide(settings.Data)
	earlier, err := heldOut(r)
	if err != nil {
		return a, err
	}
	if err := c.Join(corpus.Directions(earlier), t.With); err != nil {
		return a, err
	}
	for _, style := range c.Styles() {
		if len(c.Unpaired[style]) == 0 {
			if c.Unpaired[style], err = pipeline.Unpaired(r, style); err != nil {
				return a, err
			}
		}
		if len(c.Judge[style]) == 0 {
			if c.Judge[style], err = pipeline.JudgeLines(r, style); err != nil {
				return a, err
			}
		}
	}
	if corpus.Paired(c.Tasks) == nil && settings.Unpaired.Method == "none" { // or there would be nothing to add
		settings.Unpaired.Method = config.Default().Unpaired.Method
	}
	tasks, err := prepare(c, settings, earlier, pipeline.Paired(r))
	if err != nil {
		return a, err
	}
	data := pipeline.NewData(c)
	return addition{c, data, settings, run.Cohort{Settings: settings.Shaping(), Tasks: tasks, Data: data.Parts, Request: request(nil)}}, nil
}

// heldOut is a run's tasks, with the rows that no agent may learn from.
func heldOut(r *run.Run) (tasks []*corpus.Task, err error) {
	for _, direction := range r.AllTasks() {
		task := &corpus.Task{Direction: direction, Rows: map[corpus.Split][]corpus.Row{}}
		for _, split := range []corpus.Split{corpus.Reserved, corpus.Dev, corpus.Test} {
			if task.Rows[split], err = pipeline.Rows(r, direction, split); err != nil {
				return nil, err
			}
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}
