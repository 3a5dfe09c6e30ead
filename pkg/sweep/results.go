package sweep

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"restyle/pkg/run"
	"restyle/pkg/table"
)

//go:embed sweep.html.tmpl
var pageSource string

var page = template.Must(template.New("page").Parse(pageSource))

func formatScore(score *float64) string {
	if score == nil {
		return ""
	}
	return fmt.Sprintf("%.2f", *score)
}

// Table has a header, and a row for each trial, best first.
func (s *State) Table() [][]string {
	keys, measure := s.Keys(), "score"
	if best := s.Best(); best != nil {
		measure = best.Measure
	}
	rows := [][]string{slices.Concat([]string{"trial", "state", "dev " + measure, "deviation", "copying", "seconds"}, keys, []string{"error"})}
	for _, t := range s.Ranked() {
		row := []string{fmt.Sprint(t.Number), t.State, formatScore(t.Score), "", formatScore(t.Copy), fmt.Sprintf("%.0f", t.Seconds)}
		if len(t.Scores) > 1 {
			row[3] = formatScore(new(stat.StdDev(t.Scores, nil)))
		}
		for _, key := range keys {
			row = append(row, fmt.Sprint(t.Point[key]))
		}
		rows = append(rows, append(row, t.Error))
	}
	return rows
}

func (s *sweep) writeResults() error {
	var html bytes.Buffer
	err := page.Execute(&html, map[string]any{"Table": s.state.Table(), "Plots": s.state.plots(s.space)})
	write := func(file string, data []byte) {
		err = errors.Join(err, run.WriteFile(filepath.Join(s.Folder, file), data))
	}
	write(PageFile, html.Bytes())
	write(TableFile, table.Format(s.state.Table(), ','))
	if best := s.state.Best(); best != nil {
		settings, _ := s.settings(best, s.state.Seeds[0]) // which its run took
		document, _ := settings.Portable().YAML()
		write(BestFile, document)
	}
	return err
}
