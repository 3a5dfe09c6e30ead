package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/stat"

	"restyle/pkg/child"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

var errPruned = errors.New("the trial was pruned")

// try trains a trial with each seed that it lacks. Its own failure is recorded, and is no error.
func (s *sweep) try(ctx context.Context, t *Trial, slot compute.Choice) error {
	log := s.Log.With(zap.Int("trial", t.Number))
	log.Info("trying", zap.Int("of", s.state.Design.Trials), zap.String("point", describe(t.Point)))
	for t.State == Running && ctx.Err() == nil {
		began, seed := time.Now(), s.state.Seeds[len(t.Scores)]
		var result outcome
		failure := s.train(ctx, t, seed, slot)
		if failure == nil {
			result, failure = measure(filepath.Join(s.Folder, RunFolder(t.Number, seed)), s.state.Objective)
		}
		if err := s.change(func() {
			switch t.Seconds += time.Since(began).Seconds(); {
			case failure == nil:
				t.Scores, t.Measure, t.Copy = append(t.Scores, result.score), result.measure, &result.copying
				if len(t.Scores) == len(s.state.Seeds) {
					t.State, t.Score = Done, new(stat.Mean(t.Scores, nil))
				}
			case errors.Is(failure, errPruned):
				t.State = Pruned
			case ctx.Err() == nil:
				t.State, t.Error = Failed, failure.Error()
			}
		}); err != nil {
			return err
		}
	}
	switch t.State {
	case Done:
		log.Info(Done, zap.String("dev_"+t.Measure, formatScore(t.Score)), zap.String("copying", formatScore(t.Copy)))
	case Failed:
		log.Warn(Failed, zap.String("error", t.Error))
	case Pruned:
		log.Info(Pruned)
	}
	return nil
}

// settings are a trial's. Its point may set the seed.
func (s *sweep) settings(t *Trial, seed int) (config.Settings, error) {
	settings := s.base
	settings.Seed, settings.Tracking.Name = seed, fmt.Sprintf("%s trial %d seed %d", cmp.Or(settings.Tracking.Name, filepath.Base(s.Folder)), t.Number, seed)
	return settings.With("the trial", t.Point)
}

// train starts the child again if something kills it, a few times.
func (s *sweep) train(ctx context.Context, t *Trial, seed int, slot compute.Choice) error {
	const mostKills = 10
	folder := filepath.Join(s.Folder, RunFolder(t.Number, seed))
	file := filepath.Join(filepath.Dir(folder), "settings.yaml")
	settings, err := s.settings(t, seed)
	document, _ := settings.YAML()
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(folder), 0o777), run.WriteFile(file, document)); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	command := child.Command{Program: s.Program, Folder: filepath.Dir(folder), Line: func(line []byte) {
		if event := new(pipeline.StageEvent); json.Unmarshal(line, event) == nil && s.observe(t, *event) {
			stop(errPruned)
		}
	}}
	command.Arguments = append(append([]string{"train", "--config=" + file, "--output=" + folder, "--events=" + child.EventsPath}, slot.Flags()...), s.state.DataFlags()...)
	for range mostKills {
		if err = command.Run(ctx); !child.WasKilled(err) {
			break
		}
	}
	return err
}

// observe passes an event on, and reports whether it prunes the trial. Only a trial's first seed is judged.
func (s *sweep) observe(t *Trial, event pipeline.StageEvent) (pruned bool) {
	const saveEvery = 30 * time.Second // so that a kill hands little time back
	s.turn.Lock()
	if s.Observe != nil {
		s.Observe(fmt.Sprintf("trial %d: %s", t.Number, event.Stage), event.Event)
	}
	pruned = s.state.Prune && len(t.Scores) == 0 && s.state.falls(t, event)
	due := s.state.Prune && event.Kind == train.Validated || time.Since(s.began)-s.state.Elapsed > saveEvery
	if s.turn.Unlock(); due {
		_ = s.change(func() {}) // the trial's end reports a folder that cannot be written
	}
	return pruned
}
