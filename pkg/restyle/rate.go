package restyle

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/list"
	"restyle/pkg/rating"
	"restyle/pkg/run"
	"restyle/pkg/table"
)

// ExportSheet writes a blind CSV sheet for human raters, and its key beside it, whose path it returns. The sheet has
// count rows of each task that all the runs share, as copied and as rewritten by each run's final system.
func ExportSheet(ctx context.Context, runs []*Run, e Evaluation, count int, path string) (keyPath string, err error) {
	keyPath = strings.TrimSuffix(path, filepath.Ext(path)) + ".key.json"
	if count < 1 || !strings.EqualFold(filepath.Ext(path), ".csv") {
		return "", fault.Inputf("a sheet needs one sample or more, and a name that ends in .csv")
	}
	for _, file := range []string{path, keyPath} {
		if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
			return "", fault.Inputf("%s exists, and raters may be using it: choose another name", file)
		}
	}
	sets, err := e.sets(runs)
	if err != nil {
		return "", err
	}
	systems, random := []string{Copy}, rand.New(rand.NewPCG(uint64(runs[0].settings.Seed), 0))
	for _, r := range runs {
		systems = append(systems, r.run.Folder)
	}
	var samples []rating.Sample
	for _, set := range sets {
		if slices.ContainsFunc(runs, func(r *Run) bool { return !e.covers(r, set) }) {
			continue
		}
		rows, first := list.Pick(set.rows, random.Perm(len(set.rows))[:min(count, len(set.rows))]), len(samples)
		for _, row := range rows {
			samples = append(samples, rating.Sample{Direction: set.Direction, Row: row, Outputs: []string{row.Source}})
		}
		for _, r := range runs {
			task := r.taskFor(set)
			rewrites, err := r.rewriteWith(ctx, r.selection(task).Final, task, corpus.Sources(rows), r.Options())
			if err != nil {
				return "", err
			}
			for i, output := range agent.Best(rewrites) {
				samples[first+i].Outputs = append(samples[first+i].Outputs, output)
			}
		}
	}
	if samples == nil {
		return "", fault.Inputf("the runs share no task that has a %s set: name one with --data", e.Split)
	}
	sheet, key := rating.NewSheet(systems, samples, random)
	if err := run.WriteJSON(keyPath, key); err != nil {
		return "", fault.Inputf("cannot write the key: %w", err)
	}
	// Without a byte-order mark, Excel does not read CSV as UTF-8.
	return keyPath, run.WriteFile(path, append([]byte("\ufeff"), table.Format(sheet, ',')...))
}

// ReadRatings reads the sheets that raters have filled in, one each.
func ReadRatings(keyPath string, sheets []string) ([]rating.Result, error) {
	var key rating.Key
	err := run.ReadJSON(keyPath, &key)
	if err != nil || len(key.Samples) == 0 || slices.ContainsFunc(key.Samples, func(ids []string) bool { return len(ids) != len(key.Systems) }) {
		return nil, fault.Inputf("%s is not the key of a sheet: name the .key.json file first, then the sheets", keyPath)
	}
	var raters []rating.Ratings
	for i, sheet := range sheets {
		if slices.ContainsFunc(sheets[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(sheet) }) {
			return nil, fault.Inputf("%s is named twice, and would count as two raters who always agree", sheet)
		}
		ratings, err := key.Read(sheet)
		if err != nil {
			return nil, err
		}
		raters = append(raters, ratings)
	}
	if raters == nil {
		return nil, fault.Inputf("no sheet: name one for each rater")
	}
	return key.Summarise(raters), nil
}
