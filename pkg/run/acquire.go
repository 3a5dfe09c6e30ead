package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"restyle/pkg/config"
	"restyle/pkg/fault"
)

// Acquire opens a run for training, under its lock, or starts one from a manifest with no stages yet.
// An existing run must have the same data and settings.
func Acquire(folder string, settings config.Settings, wanted Manifest) (*Run, error) {
	return underLock(folder, func(exists bool) (*Run, error) {
		if exists {
			return reopen(folder, settings, wanted)
		}
		wanted.Format, wanted.ID, wanted.Settings = Format, rand.Text(), settings.Shaping()
		return &Run{Manifest: wanted, Folder: folder, Settings: settings}, nil
	})
}

// AcquireCopy opens, under its lock, a copy of a run, which it makes or completes. The folder may be the
// run's own.
func AcquireCopy(ctx context.Context, folder string, original *Run) (*Run, error) {
	return underLock(folder, func(exists bool) (*Run, error) {
		if !exists {
			if err := WriteJSON(filepath.Join(folder, manifestFile), original.Manifest); err != nil {
				return nil, err
			}
		}
		r, err := Open(folder)
		if err != nil {
			return nil, err
		}
		for _, stage := range original.Stages {
			if _, found := r.Stage(stage.ID); !found || r.ID != original.ID {
				return nil, fault.Inputf("%s holds another run than %s: choose a new or empty folder with -o", folder, original.Folder)
			}
		}
		for _, stage := range original.Stages {
			if err == nil && original.Store().Has(stage.ID) {
				err = r.Store().Import(ctx, original.Store(), stage)
			}
		}
		return r, err
	})
}

func underLock(folder string, open func(exists bool) (*Run, error)) (*Run, error) {
	if _, err := holdsRun(folder); err != nil { // before the lock, which would litter a folder that is not ours
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, fault.Inputf("cannot make the run's folder: %w", err)
	}
	lock := flock.New(filepath.Join(folder, lockFile), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fault.Inputf("cannot lock the run: %w", err)
	} else if !locked {
		return nil, fault.Inputf("%s is in use by another restyle train or add: wait for it, or choose another folder with -o", folder)
	}
	exists, err := holdsRun(folder)
	var r *Run
	if _, absent := os.Stat(filepath.Join(folder, promotedFile)); absent == nil {
		err = fault.Inputf("%s is being served under an alias, so it cannot be changed: make a new run with -o", folder)
	} else if err == nil {
		r, err = open(exists)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	r.lock = lock
	return r, nil
}

// holdsRun tells a run from a folder that is absent or empty, and refuses anything else.
func holdsRun(folder string) (bool, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fault.Inputf("cannot use %s as a run's folder: %w", folder, err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == manifestFile }) {
		_, err := Open(folder)
		return true, err
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != "lost+found" {
			return false, fault.Inputf("%s is not a run, and already holds %s: choose a new or empty folder with -o", folder, name)
		}
	}
	return false, nil
}

func reopen(folder string, settings config.Settings, wanted Manifest) (*Run, error) {
	r, err := Open(folder)
	if err != nil {
		return nil, err
	}
	// Keys that are newer than the run shape none of its stages.
	newer := slices.DeleteFunc(slices.Collect(maps.Keys(settings.Shaping())), func(key string) bool {
		_, recorded := r.Cohort.Settings[key]
		return recorded
	})
	changes := append(settings.Changes(r.Settings, newer...), dataChanges(r.Data, wanted.Data)...)
	if !slices.Equal(r.BaseTasks, wanted.BaseTasks) {
		changes = append(changes, "other corpora were for the base only")
	}
	if len(changes) > 0 {
		const shown = 4
		if len(changes) > shown {
			changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
		}
		return nil, fault.Inputf("%s was started differently (%s): repeat its command, or choose another folder with -o",
			folder, strings.Join(changes, "; "))
	}
	return r, nil
}

func dataChanges(before, now map[string]Input) (changes []string) {
	all := maps.Clone(before)
	maps.Copy(all, now)
	for _, part := range slices.Sorted(maps.Keys(all)) {
		switch was, is := before[part].Digest, now[part].Digest; {
		case was == "":
			changes = append(changes, "the data "+part+" is new")
		case is == "":
			changes = append(changes, "the data "+part+" is gone")
		case was != is:
			changes = append(changes, "the data "+part+" differs")
		}
	}
	return changes
}

// Promote stops train and add from changing a run, or lets them again. It fails while one of them is at work.
func Promote(folder string, promoted bool) error {
	marker := filepath.Join(folder, promotedFile)
	if _, err := os.Stat(marker); (err == nil) == promoted {
		return nil
	} else if !promoted {
		return os.Remove(marker)
	}
	r, err := underLock(folder, func(bool) (*Run, error) { return &Run{}, os.WriteFile(marker, nil, 0o666) })
	if err != nil {
		return err
	}
	return r.Release()
}

// Release gives up the lock that Acquire took.
func (r *Run) Release() error { return r.lock.Close() }
