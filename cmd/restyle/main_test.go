package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"restyle/pkg/pretrained/pretrainedtest"
	"restyle/pkg/run"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"restyle": main}) }

var examplePairs, _ = filepath.Abs("../../examples/rewrite/pairs.csv")

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PAIRS", examplePairs)
			env.Setenv("MODELS", pretrainedtest.Path(""))
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("RESTYLE_THREADS", "1")
			env.Setenv("CUDA_VISIBLE_DEVICES", "")
			writeCorpus(t, filepath.Join(env.WorkDir, "corpus"), "plain", "loud", "polite")
			writeCorpus(t, filepath.Join(env.WorkDir, "more"), "pirate")
			writeHalves(t, filepath.Join(env.WorkDir, "halves"), map[string]int{"legal": 0, "plain": 1})
			writeHalves(t, filepath.Join(env.WorkDir, "alike"), map[string]int{"odd": 0, "even": 0})
			return os.WriteFile(filepath.Join(env.WorkDir, "latin1.txt"), []byte("fine\ncaf\xe9\n"), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"refused": refused, "describe": describe, "unchanged": unchanged},
	})
}

// writeCorpus makes tasks from the example's legal text to styles that vary its plain text. The last rows are unpaired.
func writeCorpus(t *testing.T, folder string, styles ...string) {
	const pairs = 140
	variations := map[string]func(string) string{
		"plain": strings.Clone, "loud": strings.ToUpper,
		"polite": strings.NewReplacer("must", "should kindly").Replace, "pirate": strings.NewReplacer("The ", "Arr, yon ").Replace,
	}
	files := map[string]string{}
	for i, row := range exampleRows(t) {
		for _, style := range styles {
			if task := "legal-to-" + style + "/train."; i < pairs {
				files[task+"legal.txt"] += row[0] + "\n"
				files[task+style+".txt"] += variations[style](row[1]) + "\n"
			} else {
				files[style+".txt"] += variations[style](row[1]) + "\n"
			}
		}
		if i >= pairs {
			files["legal.txt"] += row[0] + "\n"
		}
	}
	writeFiles(t, folder, files)
}

// writeHalves gives each of two styles a column of the example, from every other row.
func writeHalves(t *testing.T, folder string, columns map[string]int) {
	files, styles := map[string]string{}, slices.Sorted(maps.Keys(columns))
	for i, row := range exampleRows(t) {
		files[styles[i%2]+".txt"] += row[columns[styles[i%2]]] + "\n"
	}
	writeFiles(t, folder, files)
}

func exampleRows(t *testing.T) [][]string {
	table, _ := os.ReadFile(examplePairs)
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func writeFiles(t *testing.T, folder string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// unchanged OLD NEW checks that every file of the first run's stages is in the second, byte for byte.
func unchanged(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := fs.Glob(os.DirFS(ts.MkAbs(args[0])), "stages/[a-z]*/*")
	if ts.Check(err); len(paths) == 0 {
		ts.Fatalf("%s has no stages", args[0])
	}
	for _, path := range paths {
		if ts.ReadFile(filepath.Join(args[0], path)) != ts.ReadFile(filepath.Join(args[1], path)) {
			ts.Fatalf("%s differs", path)
		}
	}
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
