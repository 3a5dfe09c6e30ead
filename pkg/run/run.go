// Package run is the run folder: its manifest, and a store of stages.
package run

import (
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
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
)

// Format is the version of the run folder's layout. Later versions of restyle open every earlier one.
const Format = 1

const (
	manifestFile = "manifest.json"
	settingsFile = "settings.yaml"
	lockFile     = ".lock"
)

// Manifest says what a run is made of.
type Manifest struct {
	Format   int                `json:"format"`
	ID       string             `json:"id"` // random
	Program  string             `json:"program"`
	Libtorch string             `json:"libtorch"`
	Settings map[string]any     `json:"settings"` // those that shape the result, the seed among them
	Tasks    []corpus.Direction `json:"tasks"`
	Data     map[string]Input   `json:"data"`   // by part, such as "legal-to-plain/train"
	Stages   []Stage            `json:"stages"` // parents first; only ever appended to
}

// Run is a run folder.
type Run struct {
	Manifest
	Folder   string
	Settings config.Settings // as recorded; those that do not shape the result are at their defaults
	lock     *flock.Flock
}

// Store holds the run's stages.
func (r *Run) Store() Store { return Store(filepath.Join(r.Folder, "stages")) }

// Open reads a run. It takes no lock.
func Open(folder string) (*Run, error) {
	r, path := &Run{Folder: folder}, filepath.Join(folder, manifestFile)
	var version struct{ Format int }
	err := ReadJSON(path, &version)
	switch {
	case errors.As(err, new(*fs.PathError)):
		return nil, fault.Inputf("%s is not a run: %w", folder, err)
	case err != nil:
		return nil, err
	case version.Format == 0:
		return nil, fault.Inputf("%s is not a run: its %s is another program's", folder, manifestFile)
	case version.Format > Format:
		return nil, fault.Inputf("%s has format %d, and this restyle reads up to %d: upgrade restyle", folder, version.Format, Format)
	}
	if err := ReadJSON(path, &r.Manifest); err != nil {
		return nil, err
	}
	r.Settings, err = config.Default().With(path, r.Manifest.Settings)
	return r, err
}

// Acquire opens a run for training, under its lock, or starts one from a manifest with no stages yet.
// An existing run must have the same data and settings.
func Acquire(folder string, settings config.Settings, wanted Manifest) (*Run, error) {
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
		return nil, fault.Inputf("%s is in use by another restyle train: wait for it, or choose another folder with -o", folder)
	}
	r, err := openOrStart(folder, settings, wanted)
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

func openOrStart(folder string, settings config.Settings, wanted Manifest) (*Run, error) {
	exists, err := holdsRun(folder)
	if err != nil {
		return nil, err
	}
	if !exists {
		wanted.Format, wanted.ID, wanted.Settings = Format, rand.Text(), settings.Shaping()
		return &Run{Manifest: wanted, Folder: folder, Settings: settings}, nil
	}
	r, err := Open(folder)
	if err != nil {
		return nil, err
	}
	if changes := append(settings.Changes(r.Settings), dataChanges(r.Data, wanted.Data)...); len(changes) > 0 {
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

// Append records the stages that the manifest lacks. The run must have been acquired.
func (r *Run) Append(stages []Stage) error {
	known := len(r.Stages)
	for _, stage := range stages {
		if _, found := r.Stage(stage.ID); !found {
			r.Stages = append(r.Stages, stage)
		}
	}
	if len(r.Stages) > known {
		if err := WriteJSON(filepath.Join(r.Folder, manifestFile), r.Manifest); err != nil {
			return err
		}
	}
	// A copy for people, and for train -c. The manifest is what counts.
	path := filepath.Join(r.Folder, settingsFile)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	document, err := r.Settings.YAML()
	if err != nil {
		return err
	}
	return WriteFile(path, document)
}

// Stage finds a stage of the manifest.
func (r *Run) Stage(id string) (Stage, bool) {
	if i := slices.IndexFunc(r.Stages, func(s Stage) bool { return s.ID == id }); i >= 0 {
		return r.Stages[i], true
	}
	return Stage{}, false
}

// Release gives up the lock that Acquire took.
func (r *Run) Release() error { return r.lock.Close() }
