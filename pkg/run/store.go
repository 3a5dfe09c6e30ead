package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const stageFile, partialSuffix = "stage.json", ".partial"

// Store is a folder of stages, which runs may share. A stage's folder appears whole and never changes,
// so readers take no lock.
type Store string

// Path is a finished stage's folder, or a file in it. Whatever a manifest names, it lies within the store.
func (s Store) Path(id string, file ...string) string {
	return filepath.Join(string(s), filepath.Join(append([]string{"/", id}, file...)...))
}

// Stage reads a finished stage's description.
func (s Store) Stage(id string) (stage Stage, err error) {
	err = ReadJSON(s.Path(id, stageFile), &stage)
	return stage, err
}

// Has reports whether the stage is finished.
func (s Store) Has(id string) bool {
	_, err := os.Stat(s.Path(id))
	return err == nil
}

// Finished lists the IDs of those that are. Unlike Has, it makes a network file system look afresh.
func (s Store) Finished() (map[string]bool, error) {
	entries, err := os.ReadDir(string(s))
	ids := map[string]bool{}
	for _, entry := range entries {
		ids[entry.Name()] = !strings.HasSuffix(entry.Name(), partialSuffix)
	}
	return ids, err
}

// Folder is where a stage's files are now, whether or not it is finished.
func (s Store) Folder(id string) string {
	if s.Has(id) {
		return s.Path(id)
	}
	return s.Path(id + partialSuffix)
}

// Build has write fill the stage's folder, unless the stage is finished. While another process builds the same
// stage, it waits. The folder keeps what an interrupted write left, such as a checkpoint.
func (s Store) Build(ctx context.Context, stage Stage, write func(folder string) error) error {
	if s.Has(stage.ID) {
		return nil
	}
	locks := s.Path(".locks")
	if err := os.MkdirAll(locks, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(locks, stage.ID), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), lock.Close())
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if s.Has(stage.ID) {
		return nil
	}
	folder := s.Path(stage.ID + partialSuffix)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	if err := errors.Join(removeTemporaryFiles(folder), WriteJSON(filepath.Join(folder, stageFile), stage)); err != nil {
		return err
	}
	if err := write(folder); err != nil {
		return err
	}
	if err := writeChecksums(folder); err != nil {
		return err
	}
	return os.Rename(folder, s.Path(stage.ID))
}

// Import copies a stage that another store has finished.
func (s Store) Import(ctx context.Context, from Store, stage Stage) error {
	return s.Build(ctx, stage, func(folder string) error {
		source := os.DirFS(from.Path(stage.ID))
		entries, err := fs.ReadDir(source, ".")
		if err == nil {
			err = verifyAll(from.Path(stage.ID))
		}
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Name() == stageFile || entry.Name() == checksumsFile {
				continue
			}
			data, err := fs.ReadFile(source, entry.Name())
			if err == nil {
				err = WriteFile(filepath.Join(folder, entry.Name()), data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
