package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"restyle/pkg/archive"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
	"restyle/pkg/service/pool"
	"restyle/pkg/service/queue"
)

// Run is one of the service's.
type Run struct {
	Name     string               `json:"name"`
	Aliases  []string             `json:"aliases"`
	Changed  time.Time            `json:"changed"`
	Tasks    []pipeline.Selection `json:"tasks"`
	Settings map[string]any       `json:"settings" doc:"Those that are not at their defaults."`
	Error    string               `json:"error,omitempty" doc:"Why the run cannot be used."`
	Curves   []pipeline.Curve     `json:"curves,omitempty" doc:"Given for one run, and not in a list."`
}

// Runs is a list of them, by name.
type Runs struct {
	Runs []Run `json:"runs"`
}

type nameInput struct {
	Name string `path:"name"`
}

func (a *api) routeRuns() {
	route(a, "GET /v1/runs", "List the runs", a.listRuns)
	route(a, "GET /v1/runs/{name}", "Give a run, by its name or an alias", a.getRun)
	route(a, "DELETE /v1/runs/{name}", "Delete a run that has no alias", a.deleteRun)
	a.stream("PUT /v1/runs/{name}", "Import a finished run from a tar, tar.gz or zip archive", "application/octet-stream", a.importRun)
	a.stream("GET /v1/runs/{name}/archive", "Download a run", "application/gzip", a.download)
	route(a, "PUT /v1/aliases/{name}", "Load a run, and then point an alias at it", a.promote)
	route(a, "POST /v1/aliases/{name}/rollback", "Point an alias at the run that it named before", a.rollBack)
	route(a, "DELETE /v1/aliases/{name}", "Remove an alias", a.deleteAlias)
}

// resolve gives the name of the run that a name or an alias means. The caller holds names.
func (s *service) resolve(name string) (string, error) {
	if runs := s.aliases[name]; len(runs) > 0 {
		name = runs[len(runs)-1]
	}
	if checkName(name) != nil || !run.Exists(s.path(runsFolder, name)) {
		return "", refuse(http.StatusNotFound, "there is no run or alias %q", name)
	}
	return name, nil
}

// acquire holds open the run that a name or an alias means. It holds no lock while the run loads, so it may find that
// an alias has moved on and its old run has been deleted, and then asks again.
func (s *service) acquire(ctx context.Context, asked string) (string, *pool.Model, error) {
	for {
		name, err := s.find(asked)
		if err != nil {
			return "", nil, err
		}
		model, err := s.pool.Acquire(ctx, s.path(runsFolder, name))
		if now, _ := s.find(asked); now == name {
			return name, model, err
		} else if err == nil {
			model.Release()
		}
	}
}

// checkFree refuses a name that a run, an alias or a job under way has. The caller holds names.
func (s *service) checkFree(name string) error {
	jobs, err := s.activeJobs()
	if _, absent := os.Lstat(s.path(runsFolder, name)); absent == nil || s.aliases[name] != nil {
		return refuse(http.StatusConflict, "%q is the name of a run or an alias already: choose another", name)
	} else if i := slices.IndexFunc(jobs, func(job queue.Job) bool { return job.Name == name }); i >= 0 {
		return refuse(http.StatusConflict, "job %s is making the run %q: choose another name", jobs[i].ID, name)
	}
	return cmp.Or(checkName(name), err)
}

func (s *service) describeRun(name string, curves bool) Run {
	s.names.RLock()
	described := Run{Name: name, Aliases: s.aliasesOf(name), Tasks: []pipeline.Selection{}}
	s.names.RUnlock()
	described.Changed, _ = run.Changed(s.path(runsFolder, name)) // opening it says what is wrong
	r, err := run.Open(s.path(runsFolder, name))
	if err == nil {
		described.Settings = r.Settings.Differences(config.Default())
		described.Tasks, err = pipeline.Selections(r)
	}
	if err == nil && curves {
		described.Curves, err = pipeline.Curves(r)
	}
	if err != nil {
		described.Error = s.withoutFolder(err)
	}
	return described
}

func (s *service) listRuns(context.Context, *none) (*reply[Runs], error) {
	entries, err := os.ReadDir(s.path(runsFolder))
	runs := []Run{}
	for _, entry := range entries {
		if checkName(entry.Name()) == nil {
			runs = append(runs, s.describeRun(entry.Name(), false))
		}
	}
	return answer(Runs{runs}, err)
}

func (s *service) find(name string) (string, error) {
	s.names.RLock()
	defer s.names.RUnlock()
	return s.resolve(name)
}

func (s *service) getRun(_ context.Context, input *nameInput) (*reply[Run], error) {
	name, err := s.find(input.Name)
	if err != nil {
		return nil, err
	}
	return answer(s.describeRun(name, true), nil)
}

func (s *service) download(w http.ResponseWriter, r *http.Request) error {
	name, err := s.find(r.PathValue("name"))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(s.path(runsFolder, name)) // which follows no link out of the run
	if err != nil {
		return err
	}
	defer root.Close()
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".tar.gz"}))
	if err := archive.Pack(w, root.FS(), name); err != nil {
		panic(http.ErrAbortHandler) // the status has been sent
	}
	return nil
}

func (s *service) importRun(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	return s.receive(w, r, true, s.path(runsFolder, name), func() error { return s.checkFree(name) }, func(folder string) error {
		imported, err := run.Open(folder)
		if err == nil {
			_, err = pipeline.Selections(imported)
		}
		if err != nil {
			return fault.Inputf("the archive does not hold a finished run: %s", s.withoutFolder(err))
		}
		return nil
	})
}

func (s *service) deleteRun(_ context.Context, input *nameInput) (*none, error) {
	folder := s.path(runsFolder, filepath.Base(input.Name))
	check := func() error {
		if _, err := os.Lstat(folder); err != nil || checkName(input.Name) != nil {
			return refuse(http.StatusNotFound, "there is no run %q", input.Name)
		} else if aliases := s.aliasesOf(input.Name); len(aliases) > 0 {
			return refuse(http.StatusConflict, "%s has the alias %s: promote another run, or remove the alias, first", input.Name, aliases[0])
		}
		return nil
	}
	s.names.RLock()
	err := check()
	if s.names.RUnlock(); err != nil {
		return nil, err
	}
	s.pool.Drop(folder) // the calls under way end first, with all its files there
	defer s.pool.Drop(folder)
	return nil, s.remove(folder, func() error {
		err := check()
		for _, alias := range slices.Sorted(maps.Keys(s.aliases)) { // so that no rollback leads to it, or to a later run of its name
			if kept := slices.Compact(slices.DeleteFunc(slices.Clone(s.aliases[alias]), func(name string) bool { return name == input.Name })); err == nil {
				err = s.setAlias(alias, kept)
			}
		}
		return err
	})
}

// remove deletes a file or folder if check, which runs with names held, allows. Its name is free at once.
func (s *service) remove(path string, check func() error) error {
	bin, err := os.MkdirTemp(s.path(scratchFolder), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	s.names.Lock()
	defer s.names.Unlock()
	if err := check(); err != nil {
		return err
	} else if err := os.Rename(path, filepath.Join(bin, "deleted")); err != nil && !os.IsNotExist(err) {
		return fmt.Errorf("cannot delete it: %w", err)
	}
	return nil
}
