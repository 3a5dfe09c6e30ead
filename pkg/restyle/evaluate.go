package restyle

import (
	"context"
	"errors"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/judge"
	"restyle/pkg/metric"
	"restyle/pkg/pipeline"
)

// The systems that every evaluation has.
const (
	Copy  = "copy"               // the input, unchanged
	Final = pipeline.FinalSystem // what Transfer uses
)

// Evaluation says what to score runs on.
type Evaluation struct {
	Split   corpus.Split // dev or test
	Data    []string     // if set, corpora to use in place of the runs' own sets
	Systems []string     // if set, the only systems to score beside Copy and Final
	Metric  metric.Options
	Judges  judge.Pretrained
}

// Result is one system's scores on one task.
type Result struct {
	Run string `json:"run"`
	corpus.Direction
	System string `json:"system"`
	metric.Scores
	LeftOut int `json:"left_out"` // rows of Evaluation.Data that a run had trained on

	// For Compare: which of the runs, on which set, and, for Final with references, each line's counts.
	order  int
	set    corpus.Direction
	counts []metric.BLEUCounts
}

// Evaluate scores every system of each run, and copying, on the same rows.
func Evaluate(ctx context.Context, runs []*Run, e Evaluation) (results []Result, err error) {
	if err := e.Metric.Check(); err != nil {
		return nil, err
	}
	for _, name := range e.Systems {
		if names := append([]string{Copy, Final}, pipeline.SystemNames...); !slices.Contains(names, name) {
			return nil, fault.Inputf("unknown system %q: did you mean %s?", name, fault.Nearest(name, names))
		}
	}
	sets, err := e.sets(runs)
	if err != nil {
		return nil, err
	}
	var panel judge.Panel
	if err := runs[0].worker.Do(func() (err error) {
		panel, err = e.Judges.Open(ctx, runs[0].worker)
		return err
	}); err != nil {
		return nil, err
	}
	var assess []assessor
	for _, set := range sets {
		a, err := e.judge(ctx, runs, set)
		if err != nil {
			return nil, err
		}
		assess = append(assess, func(scores *metric.Scores, outputs []string) error {
			return errors.Join(a(scores, outputs), runs[0].worker.Do(func() error { return panel.Assess(ctx, scores, outputs, corpus.Sources(set.rows)) }))
		})
	}
	for order, r := range runs {
		before := len(results)
		for i, set := range sets {
			if !e.covers(r, set) {
				continue
			}
			scored, err := r.evaluate(ctx, set, assess[i], e)
			if err != nil {
				return nil, err
			}
			for _, result := range scored {
				result.order = order
				results = append(results, result)
			}
		}
		if len(results) == before {
			return nil, fault.Inputf("there is no %s set for any task of %s, such as %s: name one with --data", e.Split, r.run.Folder, r.Tasks()[0])
		}
	}
	return results, nil
}

// assessor adds a judge's scores for the outputs of one set.
type assessor func(scores *metric.Scores, outputs []string) error

// judge finds the one judge of a set: from the data's judge text, or else that of the first run with the task.
func (e Evaluation) judge(ctx context.Context, runs []*Run, set testSet) (assessor, error) {
	first := slices.IndexFunc(runs, func(r *Run) bool { return e.covers(r, set) })
	if first < 0 {
		return nil, nil
	}
	var j *judge.Judge
	r, task := runs[first], set.Direction
	err := r.worker.Do(func() (err error) {
		if set.judge.Enough() {
			j, err = pipeline.TrainJudge(ctx, r.worker, r.settings.Judge, set.judge)
		} else {
			task = r.taskFor(set)
			j, err = pipeline.OpenJudge(ctx, r.worker, r.run, task, r.settings.Judge)
		}
		return err
	})
	return func(scores *metric.Scores, outputs []string) error {
		return r.worker.Do(func() error {
			j.Assess(scores, task.To, outputs, set.rows)
			return nil
		})
	}, err
}

func (r *Run) evaluate(ctx context.Context, set testSet, assess assessor, e Evaluation) (results []Result, err error) {
	task := r.taskFor(set)
	sources, references, selection := corpus.Sources(set.rows), corpus.References(set.rows), r.selection(task)
	score := func(system string, outputs []string) Result {
		scores := metric.Score(outputs, sources, references, e.Metric)
		err = errors.Join(err, assess(&scores, outputs))
		return Result{Run: r.run.Folder, Direction: task, System: system, Scores: scores, LeftOut: set.leftOut, set: set.Direction}
	}
	results = []Result{score(Copy, sources)}
	var final Result
	for _, system := range selection.Systems {
		isFinal, wanted := system.Stage == selection.Final.Stage, len(e.Systems) == 0 || slices.Contains(e.Systems, system.Name)
		if !isFinal && !wanted {
			continue
		}
		rewrites, err := r.rewriteWith(ctx, system, task, sources, r.Options())
		if err != nil {
			return nil, err
		}
		outputs := agent.Best(rewrites)
		result := score(system.Name, outputs)
		if wanted {
			results = append(results, result)
		}
		if isFinal {
			final = result
		}
		if isFinal && references != nil {
			final.counts = slices.Collect(metric.CountBLEU(outputs, references, e.Metric))
		}
	}
	final.System = Final
	return append(results, final), err
}

// Means averages each system of each run over its tasks. A score that one task lacks is nil, and a system that
// one lacks has no mean.
func Means(results []Result) (means []Result) {
	for _, first := range results {
		same := func(r Result) bool { return r.Run == first.Run && r.System == first.System }
		if slices.ContainsFunc(means, same) {
			continue
		}
		var tasks []metric.Scores
		all := 0
		for _, r := range results {
			if same(r) {
				tasks = append(tasks, r.Scores)
			}
			if r.Run == first.Run && r.System == Final {
				all++
			}
		}
		if len(tasks) >= all {
			means = append(means, Result{Run: first.Run, System: first.System, Scores: metric.Mean(tasks)})
		}
	}
	return means
}
