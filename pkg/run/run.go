// Package run is the run folder: its manifest, and a store of stages.
package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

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
	stagesFolder = "stages"
	promotedFile = ".promoted"
	lockFile     = ".lock"
)

// Manifest says what a run is made of.
type Manifest struct {
	Format    int      `json:"format"`
	ID        string   `json:"id"` // random
	Program   string   `json:"program"`
	Libtorch  string   `json:"libtorch"`
	Cohort             // what train was given
	Additions []Cohort `json:"additions,omitempty"` // what each add was given
	Stages    []Stage  `json:"stages"`              // parents first; only ever appended to
}

// Cohort is the tasks that joined a run together.
type Cohort struct {
	Settings  map[string]any     `json:"settings"` // those that shape the result, the seed among them
	Tasks     []corpus.Direction `json:"tasks"`
	BaseTasks []corpus.Direction `json:"base_tasks,omitempty"` // which only the base learns
	Data      map[string]Input   `json:"data"`                 // by part, such as "legal-to-plain/train"
	Request   string             `json:"request,omitempty"`    // of an addition: the digest of its data as read
}

// Cohorts lists the first cohort, then the additions.
func (m Manifest) Cohorts() []Cohort { return append([]Cohort{m.Cohort}, m.Additions...) }

// AllTasks lists the tasks of every cohort.
func (m Manifest) AllTasks() (tasks []corpus.Direction) {
	for _, cohort := range m.Cohorts() {
		tasks = append(tasks, cohort.Tasks...)
	}
	return tasks
}

// Run is a run folder.
type Run struct {
	Manifest
	Folder   string
	Settings config.Settings // as recorded; those that shape nothing are at their defaults, unless Acquire has just started the run
	lock     *flock.Flock
}

// Store holds the run's stages.
func (r *Run) Store() Store { return Store(filepath.Join(r.Folder, stagesFolder)) }

// Exists reports whether a folder has a manifest, as a run does.
func Exists(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, manifestFile))
	return err == nil
}

// Changed is when a run last gained a stage.
func Changed(folder string) (time.Time, error) {
	info, err := os.Stat(filepath.Join(folder, stagesFolder))
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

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
