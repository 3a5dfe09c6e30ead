package pipeline

import (
	"context"
	"path/filepath"
	"slices"

	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// Data is a corpus as the first stage of a run. Each part of it is a file with a digest of its own, so that
// a later stage depends only on the parts that it reads.
type Data struct {
	Stage    run.Stage
	Parts    map[string]run.Input
	contents map[string]any
}

func taskPart(task corpus.Direction, split corpus.Split) string {
	return task.String() + "/" + string(split)
}

const unpairedRole = "unpaired"

func unpairedPart(style string) string { return style + "/" + unpairedRole }

func judgePart(style string) string { return style + "/" + judgeRole }

// NewData digests a corpus.
func NewData(c *corpus.Corpus) Data {
	d := Data{Parts: map[string]run.Input{}, contents: map[string]any{}}
	for _, task := range c.Tasks {
		for split, rows := range task.Rows {
			if len(rows) > 0 {
				d.add(taskPart(task.Direction, split), string(split), directionLabels(task.Direction), rows)
			}
		}
	}
	for role, styles := range map[string]map[string][]string{unpairedRole: c.Unpaired, judgeRole: c.Judge} {
		for style, lines := range styles {
			if len(lines) > 0 {
				d.add(style+"/"+role, role, map[string]string{"style": style}, lines)
			}
		}
	}
	d.Stage = run.Stage{Kind: corpusKind, Name: corpusKind, Labels: map[string]string{"parts": run.Digest(d.Parts)}}.Sealed()
	for name, part := range d.Parts {
		part.Stage = d.Stage.ID
		d.Parts[name] = part
	}
	return d
}

func (d Data) add(name, role string, labels map[string]string, content any) {
	digest := run.Digest(content)
	part := run.Input{Role: role, Labels: labels, File: run.FileName(name, digest) + ".json", Digest: digest}
	d.Parts[name], d.contents[part.File] = part, content
}

// Store writes the corpus stage, unless the store has it.
func (d Data) Store(ctx context.Context, store run.Store) error {
	return store.Build(ctx, d.Stage, func(folder string) error {
		for file, content := range d.contents {
			if err := run.WriteJSON(filepath.Join(folder, file), content); err != nil {
				return err
			}
		}
		return nil
	})
}

// Rows reads one split of a task from a run. It is empty if the run has no such split.
func Rows(r *run.Run, task corpus.Direction, split corpus.Split) ([]corpus.Row, error) {
	return readPart[corpus.Row](r, taskPart(task, split))
}

// Unpaired reads a style's unpaired text, as the latest cohort that has any gave it.
func Unpaired(r *run.Run, style string) ([]string, error) {
	return readPart[string](r, unpairedPart(style))
}

// JudgeLines is Unpaired for the text that was given for the judge.
func JudgeLines(r *run.Run, style string) ([]string, error) {
	return readPart[string](r, judgePart(style))
}

func readPart[T any](r *run.Run, name string) ([]T, error) {
	for _, cohort := range slices.Backward(r.Cohorts()) {
		if part, found := cohort.Data[name]; found {
			return read[T](r.Store(), part)
		}
	}
	return nil, nil
}

// Learnt reads the pairs and the unpaired lines that any stage of a run trained on.
func Learnt(r *run.Run) (pairs []corpus.Row, unpaired []string, err error) {
	parts := map[string][]run.Input{}
	for _, stage := range r.Stages {
		for _, part := range stage.Inputs {
			if part.Digest != "" && !slices.ContainsFunc(parts[part.Role], func(known run.Input) bool { return known.Digest == part.Digest }) {
				parts[part.Role] = append(parts[part.Role], part)
			}
		}
	}
	if pairs, err = read[corpus.Row](r.Store(), append(parts[string(corpus.Train)], parts[string(corpus.Reserved)]...)...); err != nil {
		return nil, nil, err
	}
	unpaired, err = read[string](r.Store(), parts[unpairedRole]...)
	return pairs, unpaired, err
}

// read joins the rows, or lines, of files that stages wrote.
func read[T any](store run.Store, parts ...run.Input) (all []T, err error) {
	for _, part := range parts {
		var items []T
		if err := run.ReadJSON(store.Path(part.Stage, part.File), &items); err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

func directionLabels(d corpus.Direction) map[string]string {
	return map[string]string{"from": d.From, "to": d.To}
}

func directionOf(labels map[string]string) corpus.Direction {
	return corpus.Direction{From: labels["from"], To: labels["to"]}
}

// Paired lists a run's tasks that have pairs.
func Paired(r *run.Run) (tasks []corpus.Direction) {
	for _, c := range r.Cohorts() {
		for _, task := range c.Tasks {
			if _, found := c.Data[taskPart(task, corpus.Train)]; found {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}
