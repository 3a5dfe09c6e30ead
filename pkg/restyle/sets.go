package restyle

import (
	"slices"

	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/judge"
	"restyle/pkg/pipeline"
	"restyle/pkg/text"
)

// testSet is the rows that every run which has the task is scored on.
type testSet struct {
	corpus.Direction
	rows    []corpus.Row
	leftOut int
	judge   judge.Text // of other data
}

func (e Evaluation) sets(runs []*Run) ([]testSet, error) {
	if e.Split != corpus.Dev && e.Split != corpus.Test {
		return nil, fault.Inputf("unknown split %q: use dev or test", e.Split)
	} else if len(e.Data) > 0 {
		return e.otherSets(runs)
	}
	return e.ownSets(runs)
}

// covers reports whether a run has a set's task. Other data may name its styles by their short names.
func (e Evaluation) covers(r *Run, set testSet) bool {
	task := r.taskFor(set)
	return task == set.Direction || len(e.Data) > 0 && task != corpus.Direction{}
}

func (r *Run) taskFor(set testSet) corpus.Direction {
	task, _ := corpus.Resolve(r.Tasks(), set.From, set.To) // which is empty if it has none
	return task
}

// ownSets reads the runs' own sets, which must be the same wherever runs share a task.
func (e Evaluation) ownSets(runs []*Run) (sets []testSet, err error) {
	owners := map[corpus.Direction]string{}
	for _, r := range runs {
		for _, task := range r.Tasks() {
			rows, err := pipeline.Rows(r.run, task, e.Split)
			known := slices.IndexFunc(sets, func(set testSet) bool { return set.Direction == task })
			switch {
			case err != nil:
				return nil, err
			case known < 0:
				sets, owners[task] = append(sets, testSet{Direction: task, rows: rows}), r.run.Folder
			case !slices.EqualFunc(rows, sets[known].rows, sameRow):
				return nil, fault.Inputf("%s and %s have different %s sets for %s: compare them on one with --data",
					owners[task], r.run.Folder, e.Split, task)
			}
		}
	}
	return slices.DeleteFunc(sets, func(set testSet) bool { return len(set.rows) == 0 }), nil
}

func sameRow(a, b corpus.Row) bool {
	return a.Source == b.Source && slices.Equal(a.References, b.References)
}

// otherSets reads the split from other data or, where that has only pairs or only unpaired text, all of that.
func (e Evaluation) otherSets(runs []*Run) (sets []testSet, err error) {
	c, err := corpus.Read(e.Data, runs[0].settings.Data)
	if err != nil {
		return nil, err
	}
	trained, err := trainedOn(runs)
	if err != nil {
		return nil, err
	}
	for _, task := range c.Tasks {
		all := task.Rows[e.Split]
		if len(all) == 0 {
			all = task.Rows[corpus.Train]
		}
		if len(task.Rows) == 0 {
			all = corpus.WithoutReferences(c.Unpaired[task.From])
		}
		rows := slices.DeleteFunc(all, trained)
		if len(rows) > 0 {
			sets = append(sets, testSet{task.Direction, rows, len(all) - len(rows), judge.FromLines(task.Styles(), c.Judge)})
		} else if len(all) > 0 {
			return nil, fault.Inputf("every row of %s was trained on, so none is left to score", task)
		}
	}
	return sets, nil
}

// trainedOn makes a test of whether any of the runs learnt from a row's source, or had a reference as unpaired text.
// A pair's target alone does not count, because many sources may share one.
func trainedOn(runs []*Run) (func(corpus.Row) bool, error) {
	paired, unpaired := map[corpus.Fingerprint]bool{}, map[corpus.Fingerprint]bool{}
	for _, r := range runs {
		pairs, lines, err := pipeline.Learnt(r.run)
		if err != nil {
			return nil, err
		}
		for _, line := range append(corpus.Sources(pairs), corpus.Targets(pairs)...) {
			paired[corpus.FingerprintOf(line)] = true
		}
		for _, line := range lines {
			unpaired[corpus.FingerprintOf(line)] = true
		}
	}
	return func(row corpus.Row) bool {
		sides, sentences := row.Sides(), text.Sentences(row.Source)
		count := len(sentences) // a paragraph may have been learnt in sentences
		unseen := slices.DeleteFunc(sentences, func(s string) bool { return paired[corpus.FingerprintOf(s)] || unpaired[corpus.FingerprintOf(s)] })
		return 2*len(unseen) < count || paired[sides[0]] || slices.ContainsFunc(sides, func(side corpus.Fingerprint) bool { return unpaired[side] })
	}, nil
}
