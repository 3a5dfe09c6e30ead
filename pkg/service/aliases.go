package service

import (
	"context"
	"maps"
	"net/http"
	"os"
	"slices"

	"restyle/pkg/run"
)

// Alias is a name for whichever run was last promoted to it.
type Alias struct {
	Alias    string   `json:"alias"`
	Run      string   `json:"run"`
	Previous []string `json:"previous" doc:"What each rollback would return to, latest last."`
}

// Promotion names the run.
type Promotion struct {
	Run string `json:"run"`
}

// aliasesOf lists those that name a run now. The caller holds names.
func (s *service) aliasesOf(name string) []string {
	return slices.DeleteFunc(append([]string{}, slices.Sorted(maps.Keys(s.aliases))...), func(alias string) bool {
		return s.aliases[alias][len(s.aliases[alias])-1] != name
	})
}

// markPromoted keeps the commands, too, from changing the runs that have an alias. The caller holds names.
func (s *service) markPromoted() error {
	entries, err := os.ReadDir(s.path(runsFolder))
	for i := 0; i < len(entries) && err == nil; i++ {
		err = run.Promote(s.path(runsFolder, entries[i].Name()), len(s.aliasesOf(entries[i].Name())) > 0)
	}
	return err
}

// setAlias records an alias's runs, or with none removes it. The caller holds names.
func (s *service) setAlias(alias string, runs []string) error {
	if err := s.queue.SetAlias(alias, runs); err != nil {
		return err
	}
	if s.aliases[alias] = runs; len(runs) == 0 {
		delete(s.aliases, alias)
	}
	return s.markPromoted()
}

// point loads the last of the runs that plan gives for an alias, and only then switches. Calls meanwhile go to the old one.
func (s *service) point(ctx context.Context, alias string, plan func(now []string) ([]string, error)) (*reply[Alias], error) {
	s.names.RLock()
	before := s.aliases[alias]
	runs, err := plan(slices.Clone(before))
	if s.names.RUnlock(); err != nil {
		return nil, err
	}
	name, model, err := s.acquire(ctx, runs[len(runs)-1])
	if err != nil {
		return nil, err
	}
	defer model.Release()
	if err := model.Warm(ctx); err != nil {
		return nil, err
	}
	s.names.Lock()
	defer s.names.Unlock()
	if again, err := plan(slices.Clone(s.aliases[alias])); err != nil {
		return nil, err
	} else if !slices.Equal(again, runs) {
		return nil, refuse(http.StatusConflict, "%s was changed meanwhile: look at it, and try again", alias)
	} else if err := run.Promote(s.path(runsFolder, name), true); err != nil {
		return nil, err
	}
	return answer(Alias{alias, name, runs[:len(runs)-1]}, s.setAlias(alias, runs))
}

func (s *service) promote(ctx context.Context, input *struct {
	Name string `path:"name"`
	Body Promotion
},
) (*reply[Alias], error) {
	return s.point(ctx, input.Name, func(now []string) ([]string, error) {
		name, err := s.resolve(input.Body.Run)
		if err == nil && now == nil {
			err = s.checkFree(input.Name)
		}
		return slices.Compact(append(now, name)), err
	})
}

func (s *service) rollBack(ctx context.Context, input *nameInput) (*reply[Alias], error) {
	return s.point(ctx, input.Name, func(now []string) ([]string, error) {
		if now == nil {
			return nil, refuse(http.StatusNotFound, "there is no alias %q", input.Name)
		} else if len(now) == 1 {
			return nil, refuse(http.StatusConflict, "%s has no earlier run to go back to", input.Name)
		}
		return now[:len(now)-1], nil
	})
}

func (s *service) deleteAlias(_ context.Context, input *nameInput) (*none, error) {
	s.names.Lock()
	defer s.names.Unlock()
	if s.aliases[input.Name] == nil {
		return nil, refuse(http.StatusNotFound, "there is no alias %q", input.Name)
	}
	return nil, s.setAlias(input.Name, nil)
}
