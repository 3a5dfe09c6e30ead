package run_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"restyle/pkg/run"
)

func TestIDCoversOnlyWhatAStageReads(t *testing.T) {
	id := func(seed int, input run.Input) string {
		return run.Stage{Name: "agent a/b", Settings: map[string]any{"seed": seed}, Inputs: []run.Input{input}}.Sealed().ID
	}
	file := run.Input{Stage: "corpus-1", File: "f", Digest: "abc"}
	switch first := id(1, file); {
	case first != id(1, run.Input{Stage: "corpus-2", File: "g", Digest: "abc"}):
		t.Error("the same content in another corpus changed the ID")
	case first == id(2, file), first == id(1, run.Input{Stage: "corpus-1", File: "f", Digest: "abd"}):
		t.Error("another setting or content kept the ID")
	case id(1, run.Input{Stage: "base-1"}) == id(1, run.Input{Stage: "base-2"}):
		t.Error("another parent kept the ID")
	case filepath.Base(first) != first:
		t.Errorf("%s is not one folder's name", first)
	}
}

func TestAStageIsBuiltOnceAndAppearsWhole(t *testing.T) {
	store, stage := run.Store(t.TempDir()), run.Stage{Name: "base"}.Sealed()
	interrupted := errors.New("interrupted")
	err := store.Build(t.Context(), stage, func(folder string) error {
		return errors.Join(run.WriteFile(filepath.Join(folder, "checkpoint"), nil), run.WriteFile(filepath.Join(folder, ".half"), nil), interrupted)
	})
	if !errors.Is(err, interrupted) || store.Has(stage.ID) {
		t.Fatalf("an interrupted stage gave %v, finished: %v", err, store.Has(stage.ID))
	}
	var builds atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if err := store.Build(t.Context(), stage, func(folder string) error {
				builds.Add(1)
				_, err := os.Stat(filepath.Join(folder, "checkpoint"))
				return err
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if _, err := os.Stat(store.Path(stage.ID, ".half")); builds.Load() != 1 || !store.Has(stage.ID) || err == nil {
		t.Errorf("%d builds; the temporary file gave %v", builds.Load(), err)
	}
}

func TestAStageThatLacksAFileIsNotImported(t *testing.T) {
	from, to, stage := run.Store(t.TempDir()), run.Store(t.TempDir()), run.Stage{Name: "base"}.Sealed()
	err := from.Build(t.Context(), stage, func(folder string) error { return run.WriteFile(filepath.Join(folder, "weights"), []byte("1")) })
	if err = errors.Join(err, os.Remove(from.Path(stage.ID, "weights"))); err != nil {
		t.Fatal(err)
	}
	if err := to.Import(t.Context(), from, stage); err == nil || !strings.Contains(err.Error(), "weights is damaged: it is missing") || to.Has(stage.ID) {
		t.Errorf("got %v; imported: %v", err, to.Has(stage.ID))
	}
}
