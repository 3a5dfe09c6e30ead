package pipeline

import (
	"context"
	"path/filepath"
	"slices"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/metric"
	"restyle/pkg/run"
)

const selectionFile = "selection.json"

// System is one trained stage, as a way to do a task.
type System struct {
	Name  string   `json:"name"`
	Stage string   `json:"stage"`
	BLEU  *float64 `json:"dev_bleu"` // nil if dev has no references
}

// Selection is how a task's systems did on dev, and which of them is used.
type Selection struct {
	corpus.Direction
	DevRows  int      `json:"dev_rows"`
	CopyBLEU *float64 `json:"copy_dev_bleu"`
	Systems  []System `json:"systems"`
	Final    System   `json:"final"`
}

// NoBetterThanCopying reports whether dev shows that the input is as good as the rewrite.
func (s Selection) NoBetterThanCopying() bool {
	return s.CopyBLEU != nil && *s.Final.BLEU <= *s.CopyBLEU
}

// selectSystem makes final the system that is best on dev or, with no references, the last.
func (e *execution) selectSystem(ctx context.Context) (err error) {
	var dev []corpus.Row
	for _, part := range e.Reads(string(corpus.Dev)) {
		if dev, err = readRows(e.store, part); err != nil {
			return err
		}
	}
	const mostRows = 2000
	dev = corpus.Sample(dev, mostRows)
	s := Selection{Direction: directionOf(e.Labels), DevRows: len(dev)}
	if references := corpus.References(dev); references != nil {
		s.CopyBLEU = new(metric.BLEU(corpus.Sources(dev), references, metric.Options{Tokenizer: metric.Auto}))
	}
	for _, input := range e.Reads(systemRole) {
		system := System{Name: input.Labels["name"], Stage: input.Stage}
		if s.CopyBLEU != nil {
			a, err := agent.Load(e.worker, e.store.Path(input.Stage))
			if err != nil {
				return err
			}
			system.BLEU = new(float64)
			if *system.BLEU, err = a.BLEU(ctx, s.Direction, dev, agent.OptionsFrom(e.settings)); err != nil {
				return err
			}
		}
		if s.Systems = append(s.Systems, system); s.Final.BLEU == nil || *system.BLEU > *s.Final.BLEU {
			s.Final = system
		}
	}
	return run.WriteJSON(filepath.Join(e.folder, selectionFile), s)
}

// Selections reads each task's latest selection from a finished run.
func Selections(r *run.Run) ([]Selection, error) {
	selections := make([]Selection, len(r.Tasks))
	for _, stage := range r.Stages {
		if stage.Kind != selectKind {
			continue
		}
		if !r.Store().Has(stage.ID) {
			return nil, fault.Inputf("%s has not finished training: run its train command again to go on", r.Folder)
		}
		task := slices.Index(r.Tasks, directionOf(stage.Labels))
		if err := run.ReadJSON(r.Store().Path(stage.ID, selectionFile), &selections[task]); err != nil {
			return nil, err
		}
	}
	return selections, nil
}
