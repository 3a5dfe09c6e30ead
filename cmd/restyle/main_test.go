package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"restyle/pkg/run"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"restyle": main}) }

var examplePairs, _ = filepath.Abs("../../examples/rewrite/pairs.csv")

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PAIRS", examplePairs)
			env.Setenv("RESTYLE_THREADS", "1")
			env.Setenv("CUDA_VISIBLE_DEVICES", "")
			return os.WriteFile(filepath.Join(env.WorkDir, "latin1.txt"), []byte("fine\ncaf\xe9\n"), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"refused": refused, "describe": describe},
	})
}

// refused runs restyle, which must exit with status 2 and one line on standard error.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	exit, _ := errors.AsType[*exec.ExitError](ts.Exec("restyle", args...))
	if message := ts.ReadFile("stderr"); exit == nil || exit.ExitCode() != 2 || strings.Count(message, "\n") != 1 {
		ts.Fatalf("got %v and %s, want exit status 2 and one line", exit, strconv.Quote(message))
	}
}

// describe RUN KIND FILE writes a stage's description to a file, and sets $KIND to its ID.
func describe(ts *testscript.TestScript, _ bool, args []string) {
	r, err := run.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	for _, stage := range r.Stages {
		if stage.Kind == args[1] {
			ts.Check(run.WriteJSON(ts.MkAbs(args[2]), stage))
			ts.Setenv(args[1], stage.ID)
		}
	}
}

// weightsOf joins the weights of all a run's finished stages.
func weightsOf(t *testing.T, folder string) []byte {
	paths, _ := filepath.Glob(filepath.Join(folder, "stages", "*", "weights.safetensors"))
	var all bytes.Buffer
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&all, "%s\n%s", filepath.Base(filepath.Dir(path)), data)
	}
	return all.Bytes()
}
