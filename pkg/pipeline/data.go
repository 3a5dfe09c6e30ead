package pipeline

import (
	"path/filepath"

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
	for role, styles := range map[string]map[string][]string{"unpaired": c.Unpaired, "judge": c.Judge} {
		for style, lines := range styles {
			d.add(style+"/"+role, role, map[string]string{"style": style}, lines)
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

func (d Data) write(folder string) error {
	for file, content := range d.contents {
		if err := run.WriteJSON(filepath.Join(folder, file), content); err != nil {
			return err
		}
	}
	return nil
}

// Rows reads one split of a task from a run. It is empty if the run has no such split.
func Rows(r *run.Run, task corpus.Direction, split corpus.Split) ([]corpus.Row, error) {
	part, found := r.Data[taskPart(task, split)]
	if !found {
		return nil, nil
	}
	return readRows(r.Store(), part)
}

func readRows(store run.Store, part run.Input) (rows []corpus.Row, err error) {
	err = run.ReadJSON(store.Path(part.Stage, part.File), &rows)
	return rows, err
}

func directionLabels(d corpus.Direction) map[string]string {
	return map[string]string{"from": d.From, "to": d.To}
}

func directionOf(labels map[string]string) corpus.Direction {
	return corpus.Direction{From: labels["from"], To: labels["to"]}
}
