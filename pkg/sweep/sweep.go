package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// Request is a sweep to begin, or to go on with.
type Request struct {
	File        string // of its Spec; once it has begun, only compared with what it began with
	Folder      string
	Program     string   // restyle's path
	Assignments []string // KEY=VALUE, on top of the file's
	PerDevice   int      // trials side by side on each device; 0 for one on a GPU, and one for each core of a CPU

	// These may be nil.
	Log     *zap.Logger
	Observe func(stage string, event train.Event) // never called twice at once
}

type sweep struct {
	Request
	turn    sync.Mutex // over the state, and Observe
	state   *State
	base    config.Settings
	space   []Dimension
	waiting []*Trial // those that were running when the sweep last stopped
	began   time.Time
}

var errOutOfTime = errors.New("the sweep's time is up")

// Run trains the trials that are left, and writes the results. When ctx ends, they save, and it returns ctx's cause.
func Run(ctx context.Context, r Request) (*State, error) {
	s := &sweep{Request: r}
	s.Log = cmp.Or(s.Log, zap.NewNop())
	lock, err := s.open()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	slots, err := compute.Slots(s.base, r.PerDevice, min(compute.Cores(s.base), s.state.Design.Trials))
	if err != nil {
		return nil, err
	}
	s.began = time.Now().Add(-s.state.Elapsed)
	s.waiting = slices.DeleteFunc(slices.Clone(s.state.Trials), func(t *Trial) bool { return t.State != Running })
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if limit, _ := time.ParseDuration(s.state.Time); limit > 0 && s.state.Elapsed >= limit {
		stop(errOutOfTime)
	} else if limit > 0 {
		defer time.AfterFunc(limit-s.state.Elapsed, func() { stop(errOutOfTime) }).Stop()
	}
	var workers sync.WaitGroup
	for _, slot := range slots {
		workers.Go(func() {
			if err := s.work(working, slot); err != nil {
				stop(err)
			}
		})
	}
	workers.Wait()
	if err = context.Cause(working); errors.Is(err, errOutOfTime) {
		err = nil
		for _, t := range s.state.Trials {
			t.State = strings.Replace(t.State, Running, CutOff, 1)
		}
	}
	return s.state, cmp.Or(err, s.change(func() {}), s.checkSuccess())
}

func (s *sweep) checkSuccess() error {
	if s.state.Best() != nil {
		return nil
	} else if i := slices.IndexFunc(s.state.Trials, func(t *Trial) bool { return t.State == Failed }); i >= 0 {
		return fmt.Errorf("no trial succeeded; trial %d: %s", s.state.Trials[i].Number, s.state.Trials[i].Error)
	}
	return fault.Inputf("no trial finished within the sweep's time: begin another with more")
}

// open checks a new sweep before it makes its folder, and takes the folder's lock.
func (s *sweep) open() (lock *flock.Flock, err error) {
	if s.Folder, err = filepath.Abs(s.Folder); err != nil {
		return nil, err
	}
	fresh, base, freshErr := s.readFile()
	if _, err := Open(s.Folder); errors.Is(err, fs.ErrNotExist) {
		entries, _ := os.ReadDir(s.Folder)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] != '.' && e.Name() != baseFile }) {
			return nil, fault.Inputf("%s is not a sweep, and is not empty: choose another folder with -o", s.Folder)
		} else if freshErr != nil {
			return nil, freshErr
		}
		if err := os.MkdirAll(s.Folder, 0o777); err != nil {
			return nil, fault.Inputf("cannot make the sweep's folder: %w", err)
		}
	}
	lock = flock.New(filepath.Join(s.Folder, ".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fault.Inputf("%s is in use by another sweep", s.Folder))
	}
	if s.state, err = Open(s.Folder); errors.Is(err, fs.ErrNotExist) {
		document, _ := base.YAML() // settings are plain data
		s.state, err = fresh, errors.Join(run.WriteFile(filepath.Join(s.Folder, baseFile), document), run.WriteJSON(filepath.Join(s.Folder, StateFile), fresh))
	} else if err == nil && (freshErr != nil || run.Digest(fresh.Spec) != run.Digest(s.state.Spec)) {
		s.Log.Warn("going on as the sweep began: its file has changed since, and is not used")
	}
	if err == nil {
		err = s.readBase()
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (s *sweep) readFile() (state *State, base config.Settings, err error) {
	spec, err := Read(s.File)
	if err != nil {
		return nil, base, err
	}
	folder, _ := filepath.Abs(filepath.Dir(s.File)) // the sweep's own folder was made absolute
	state = &State{Format: format, Spec: spec.From(folder)}
	if base, err = config.Read(state.Config, s.File, state.Set); err == nil {
		base, err = base.Override(s.Assignments)
	}
	if err != nil {
		return nil, base, err
	}
	if _, err = state.Check(base); err == nil {
		state.DataDigest, err = state.digestData(base)
	}
	if err != nil {
		return nil, base, fmt.Errorf("%s: %w", s.File, err)
	}
	return state, base, nil
}

// readBase takes the settings that the sweep began with, but for those that shape nothing.
func (s *sweep) readBase() error {
	begun, err := config.Read([]string{filepath.Join(s.Folder, baseFile)}, "", nil)
	if err != nil {
		return err
	}
	if s.base, err = begun.Override(s.Assignments); err != nil {
		return err
	} else if changes := s.base.Changes(begun); len(changes) > 0 {
		return fault.Inputf("%s was begun differently (%s): choose another folder with -o", s.Folder, changes[0])
	}
	s.base.Store = cmp.Or(s.base.Store, filepath.Join(s.Folder, "store"))
	s.space, err = readSpace(s.state.Space, s.base)
	return err
}

func (s *State) digestData(base config.Settings) (string, error) {
	c, err := corpus.Read(slices.Concat(s.Data, s.BaseData), base.Data, corpus.ProseOf(s.Styles)...)
	if err != nil {
		return "", err
	}
	return pipeline.NewData(c).Stage.ID, nil
}

// change alters the state, and writes it and the results.
func (s *sweep) change(alter func()) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	alter()
	s.state.Elapsed = time.Since(s.began)
	return errors.Join(run.WriteJSON(filepath.Join(s.Folder, StateFile), s.state), s.writeResults())
}

// work trains one trial after another.
func (s *sweep) work(ctx context.Context, slot compute.Choice) error {
	for ctx.Err() == nil {
		var t *Trial
		var err error
		if saveErr := s.change(func() { t, err = s.next() }); t == nil || saveErr != nil {
			return cmp.Or(err, saveErr)
		}
		if digest, err := s.state.digestData(s.base); err != nil || digest != s.state.DataDigest {
			return cmp.Or(err, fault.Inputf("the data has changed since the sweep began, so trials could not be compared: put it back, or begin another"))
		}
		if err := s.try(ctx, t, slot); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) next() (t *Trial, err error) {
	if len(s.waiting) > 0 {
		t, s.waiting = s.waiting[0], s.waiting[1:]
	} else if len(s.state.Trials) < s.state.Design.Trials {
		if t, err = s.state.suggest(s.space); t != nil {
			s.state.Trials = append(s.state.Trials, t)
		}
	}
	return t, err
}
