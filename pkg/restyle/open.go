package restyle

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// Run is a finished run, opened for rewriting. It is meant to be kept, and is safe for concurrent use.
type Run struct {
	run        *run.Run
	settings   config.Settings
	selections []pipeline.Selection
	system     string // empty for final
	worker     *libtorch.Worker
	loader     *pipeline.Loader // touched only on the worker
}

// Open opens a run. RESTYLE_* variables, then each KEY=VALUE, may choose the device, the threads, the
// default way to decode, the judge, and another place for the same pretrained model. Models load when they are first used.
func Open(folder string, assignments ...string) (*Run, error) {
	opened, err := run.Open(folder)
	if err != nil {
		return nil, err
	}
	r := &Run{run: opened}
	if r.settings, err = opened.Settings.Override(assignments); err != nil {
		return nil, err
	}
	if key := r.settings.FirstShaping(assignments, "seed", "decode", "judge.order", "judge.width", "judge.passes", "pretrained", "pretrained_revision"); key != "" {
		return nil, fault.Inputf("%s applies to training only", key)
	}
	if r.selections, err = pipeline.Selections(opened); err != nil {
		return nil, err
	}
	choice, err := compute.Choose(r.settings)
	if err != nil {
		return nil, err
	}
	if r.worker, err = libtorch.NewWorker(choice.Device, choice.Threads); err != nil {
		return nil, err
	}
	if err := r.relocate(); err != nil {
		r.Close()
		return nil, err
	}
	r.loader = pipeline.NewLoader(r.worker, opened.Store())
	return r, nil
}

// Using is the same run with another of its systems, such as "base", in place of each task's final one.
// The two share their models, and closing one closes both.
func (r *Run) Using(system string) *Run {
	view := *r
	view.system = system
	return &view
}

// Close frees the models.
func (r *Run) Close() { r.worker.Close() }

// Tasks lists the directions in which the run rewrites.
func (r *Run) Tasks() (tasks []corpus.Direction) {
	for _, s := range r.selections {
		tasks = append(tasks, s.Direction)
	}
	return tasks
}

// Resolve finds the task that two style names mean. from may be empty if only one task leads to the other.
func (r *Run) Resolve(from, to string) (corpus.Direction, error) {
	task, err := corpus.Resolve(r.Tasks(), from, to)
	if pending, missing := corpus.Resolve(r.run.AllTasks(), from, to); err != nil && missing == nil {
		return task, fault.Inputf("%s has not finished adding %s: run its add command again to go on", r.run.Folder, pending)
	}
	return task, err
}

// Options are the run's own decoding options, to pass on as they are or to change.
func (r *Run) Options() agent.Options { return agent.OptionsFrom(r.settings) }

// Transfer rewrites each text in the style to, with the run's own options. from may be empty if only one task
// leads there.
func (r *Run) Transfer(ctx context.Context, from, to string, texts []string) ([]string, error) {
	rewrites, err := r.Rewrite(ctx, from, to, texts, r.Options())
	return agent.Best(rewrites), err
}

// Rewrite is Transfer with options for this call. Each text gets up to NBest rewrites, best first.
func (r *Run) Rewrite(ctx context.Context, from, to string, texts []string, options agent.Options) ([][]agent.Rewrite, error) {
	task, err := r.Resolve(from, to)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(texts, func(text string) bool { return !utf8.ValidString(text) }); i >= 0 {
		return nil, fault.Inputf("text %d is not valid UTF-8", i+1)
	}
	system, err := r.selection(task).Named(cmp.Or(r.system, Final))
	if err != nil {
		return nil, err
	}
	if options.Strength != 0 && options.Strength != r.run.Settings.Decode.Strength {
		if err := r.worker.Do(func() error { return r.checkStrength(system, task, options) }); err != nil {
			return nil, err
		}
	}
	return r.rewriteWith(ctx, system, task, texts, options)
}

func (r *Run) checkStrength(system pipeline.System, task corpus.Direction, options agent.Options) error {
	switch rewriter, err := r.loader.Load(system.Stage); {
	case err != nil || rewriter.Guided():
		return err
	case !rewriter.Phrased():
		return fault.Inputf("strength has no effect on this system of %s: it has neither a guide nor phrasing to weigh, so leave the strength out", task)
	case !options.Reranks():
		return fault.Inputf("strength has no effect on %s without a beam to choose from: use a beam of 2 or more and no sampling, or leave the strength out", task)
	}
	return nil
}

func (r *Run) selection(task corpus.Direction) pipeline.Selection {
	return r.selections[slices.Index(r.Tasks(), task)]
}

func (r *Run) rewriteWith(ctx context.Context, system pipeline.System, task corpus.Direction, texts []string, options agent.Options) (rewrites [][]agent.Rewrite, err error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	err = r.worker.Do(func() error {
		rewriter, err := r.loader.Load(system.Stage)
		if err == nil {
			rewrites, err = rewriter.Rewrite(ctx, task, texts, options)
		}
		return err
	})
	return rewrites, err
}

// Warm loads each task's final system, and rewrites a word with it, so that no later call waits for that.
func (r *Run) Warm(ctx context.Context) error {
	for _, task := range r.Tasks() {
		if _, err := r.Transfer(ctx, task.From, task.To, []string{"a"}); err != nil {
			return err
		}
	}
	return nil
}
