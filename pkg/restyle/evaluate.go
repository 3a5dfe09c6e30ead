package restyle

import (
	"context"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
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
	if e.Split != corpus.Dev && e.Split != corpus.Test {
		return nil, fault.Inputf("unknown split %q: use dev or test", e.Split)
	}
	if err := e.Metric.Check(); err != nil {
		return nil, err
	}
	for _, name := range e.Systems {
		if names := append([]string{Copy, Final}, pipeline.SystemNames...); !slices.Contains(names, name) {
			return nil, fault.Inputf("unknown system %q: did you mean %s?", name, fault.Nearest(name, names))
		}
	}
	findSets := e.ownSets
	if len(e.Data) > 0 {
		findSets = e.otherSets
	}
	sets, err := findSets(runs)
	if err != nil {
		return nil, err
	}
	for order, r := range runs {
		before := len(results)
		for _, set := range sets {
			task, err := corpus.Resolve(r.Tasks(), set.From, set.To)
			if err != nil || len(e.Data) == 0 && task != set.Direction {
				continue // another run's task
			}
			scored, err := r.evaluate(ctx, task, set, e)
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

func (r *Run) evaluate(ctx context.Context, task corpus.Direction, set testSet, e Evaluation) ([]Result, error) {
	sources, references, selection := corpus.Sources(set.rows), corpus.References(set.rows), r.selection(task)
	score := func(system string, outputs []string) Result {
		scores := metric.Score(outputs, sources, references, e.Metric)
		return Result{Run: r.run.Folder, Direction: task, System: system, Scores: scores, LeftOut: set.leftOut, set: set.Direction}
	}
	results := []Result{score(Copy, sources)}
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
	return append(results, final), nil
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
