package pipeline

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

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
	Score string   `json:"score"`    // the stage that scored it
	BLEU  *float64 `json:"dev_bleu"` // nil if dev has no references
}

// Selection is how a task's systems did on dev, and which of them is used.
type Selection struct {
	corpus.Direction
	DevRows  int      `json:"dev_rows"`
	CopyBLEU *float64 `json:"copy_dev_bleu"`
	Systems  []System `json:"systems"`
	Final    System   `json:"final"`
	Unpaired bool     `json:"unpaired,omitempty"` // it was learnt without pairs
	Verdict  Verdict  `json:"-"`                  // which plays no part in the choice
}

// FinalSystem names whichever system was selected.
const FinalSystem = "final"

// Named finds one of the task's systems.
func (s Selection) Named(name string) (System, error) {
	if name == FinalSystem {
		return s.Final, nil
	}
	names := []string{FinalSystem}
	for _, system := range s.Systems {
		if names = append(names, system.Name); system.Name == name {
			return system, nil
		}
	}
	return System{}, fault.Inputf("%s has no system %q: its systems are %s", s.Direction, name, strings.Join(names, ", "))
}

// SystemsOf names the systems that any of the tasks has.
func SystemsOf(selections []Selection) []string {
	return slices.DeleteFunc(slices.Clone(SystemNames), func(name string) bool {
		return !slices.ContainsFunc(selections, func(s Selection) bool {
			_, err := s.Named(name)
			return err == nil
		})
	})
}

// Judged is the final system's scores on dev.
func (s Selection) Judged() metric.Scores { return s.Verdict.Systems[s.Final.Stage] }

// NoBetterThanCopying reports whether dev shows that the input is as good as the rewrite. Without pairs BLEU
// cannot show that: an input shares most of its words with any reference.
func (s Selection) NoBetterThanCopying() bool {
	return !s.Unpaired && s.CopyBLEU != nil && *s.Final.BLEU <= *s.CopyBLEU
}

// selectSystem makes final the system that is best on dev. With no references it is the last but for a mixture,
// which is slower and has shown no gain.
func (e *execution) selectSystem(context.Context) error {
	s := Selection{Direction: directionOf(e.Labels), Unpaired: e.Labels[unpairedRole] != ""}
	for _, input := range e.Reads(scoreRole) {
		score, err := ReadScore(e.store, input.Stage)
		if err != nil {
			return err
		}
		system := System{Name: input.Labels["name"], Stage: input.Labels["system"], Score: input.Stage, BLEU: score.Scores.BLEU}
		s.DevRows, s.CopyBLEU, s.Systems = score.Copy.Lines, score.Copy.BLEU, append(s.Systems, system)
		isMixture := system.Name == MATSystem || system.Name == EarlierSystem
		if system.BLEU == nil && !isMixture || system.BLEU != nil && (s.Final.BLEU == nil || *system.BLEU > *s.Final.BLEU) {
			s.Final = system
		}
	}
	s.Systems = slices.DeleteFunc(s.Systems, func(system System) bool { return system.Name == EarlierSystem && system.Stage != s.Final.Stage })
	return run.WriteJSON(filepath.Join(e.folder, selectionFile), s)
}

// Selections reads each task's latest finished selection. The tasks of an unfinished add are left out, so that
// the run stays usable meanwhile.
func Selections(r *run.Run) (selections []Selection, err error) {
	latest, verdicts := latestOf(r, selectKind), latestOf(r, verdictKind)
	for i, task := range r.AllTasks() {
		var s Selection
		if latest[task] == "" && i < len(r.Tasks) {
			return nil, fault.Inputf("%s has not finished training: run its train command again to go on", r.Folder)
		} else if latest[task] == "" {
			continue
		}
		if err := run.ReadJSON(r.Store().Path(latest[task], selectionFile), &s); err != nil {
			return nil, err
		}
		if verdicts[task] != "" {
			if err := run.ReadJSON(r.Store().Path(verdicts[task], verdictFile), &s.Verdict); err != nil {
				return nil, err
			}
		}
		selections = append(selections, s)
	}
	return selections, nil
}

// latestOf finds each task's latest finished stage of a kind.
func latestOf(r *run.Run, kind string) map[corpus.Direction]string {
	latest := map[corpus.Direction]string{}
	for _, stage := range r.Stages {
		if stage.Kind == kind && r.Store().Has(stage.ID) {
			latest[directionOf(stage.Labels)] = stage.ID
		}
	}
	return latest
}
