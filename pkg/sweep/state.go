package sweep

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"restyle/pkg/fault"
	"restyle/pkg/run"
)

// The files of a sweep's folder.
const (
	StateFile = "sweep.json"
	TableFile = "trials.csv"
	BestFile  = "best.yaml"
	PageFile  = "sweep.html"
	baseFile  = "base.yaml"
)

const format = 1

// State is a sweep as it was begun, and its trials so far.
type State struct {
	Format int `json:"format"`
	Spec
	DataDigest string        `json:"data_digest"`
	Elapsed    time.Duration `json:"nanoseconds"`
	Trials     []*Trial      `json:"results"`
}

// What has become of a trial.
const (
	Running = "running"
	Done    = "done"
	Pruned  = "pruned"
	Failed  = "failed"
	CutOff  = "out of time"
)

// Trial is one point, trained with each seed.
type Trial struct {
	Number   int                `json:"number"`
	Point    map[string]any     `json:"point"`
	Places   map[string]float64 `json:"places"`
	State    string             `json:"state"`
	Error    string             `json:"error,omitempty"`
	Measure  string             `json:"measure,omitempty"`
	Scores   []float64          `json:"scores,omitempty"` // by seed
	Score    *float64           `json:"score"`            // their mean
	Copy     *float64           `json:"copy"`             // that of copying the input
	Seconds  float64            `json:"seconds"`
	Rungs    map[string]float64 `json:"rungs,omitempty"` // validations, for pruning
	JudgedOn string             `json:"judged_on,omitempty"`
}

// Open reads a sweep's folder. It takes no lock.
func Open(folder string) (*State, error) {
	s := new(State)
	if err := run.ReadJSON(filepath.Join(folder, StateFile), s); err != nil {
		return nil, err
	} else if s.Format != format {
		return nil, fault.Inputf("%s has the format %d, and this restyle reads %d: upgrade restyle", folder, s.Format, format)
	}
	return s, nil
}

// RunFolder is that of a trial's run with one seed, within the sweep's.
func RunFolder(trial, seed int) string {
	return filepath.Join("trials", fmt.Sprintf("%d-seed-%d", trial, seed), "run")
}

// Ranked lists the trials, best first, and then those with no score.
func (s *State) Ranked() []*Trial {
	score := func(t *Trial) float64 { return *cmp.Or(t.Score, new(math.Inf(-1))) }
	return slices.SortedStableFunc(slices.Values(s.Trials), func(a, b *Trial) int { return cmp.Compare(score(b), score(a)) })
}

// Best is nil until a trial is done.
func (s *State) Best() *Trial {
	if ranked := s.Ranked(); len(ranked) > 0 && ranked[0].Score != nil {
		return ranked[0]
	}
	return nil
}
