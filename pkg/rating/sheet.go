// Package rating is human evaluation, as MAST and ST² do it: a blind sheet for raters, and the statistics of their answers.
package rating

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/run"
	"restyle/pkg/table"
)

// Aspects are what is rated, each from 1 to 5.
var Aspects = []string{"fluency", "content", "style"}

const scale = 5

// Sample is a test row, with each system's rewrite of it.
type Sample struct {
	corpus.Direction
	corpus.Row
	Outputs []string
}

// Key says which systems wrote each row of a sheet. The raters must not see it.
type Key struct {
	Systems []string   `json:"systems"`
	Samples [][]string `json:"samples"` // for each, the id of every system's row
}

// NewSheet shuffles the samples, and the outputs within each. Systems that wrote the same share a row.
func NewSheet(systems []string, samples []Sample, random *rand.Rand) (sheet [][]string, key Key) {
	sheet, key = [][]string{append([]string{"id", "target style", "input", "reference", "output"}, Aspects...)}, Key{Systems: systems}
	// The ids differ from any other sheet's, and no spreadsheet takes them for numbers or dates.
	prefix := "r" + run.Digest([]any{systems, samples, random.Uint64()})[:6] + "_"
	for _, i := range random.Perm(len(samples)) {
		s, ids := samples[i], map[string]string{}
		outputs := slices.Compact(slices.Sorted(slices.Values(s.Outputs)))
		random.Shuffle(len(outputs), func(a, b int) { outputs[a], outputs[b] = outputs[b], outputs[a] })
		for _, output := range outputs {
			ids[output] = prefix + strconv.Itoa(len(sheet))
			reference := strings.Join(corpus.Targets([]corpus.Row{s.Row}), "")
			sheet = append(sheet, append([]string{ids[output], s.To, s.Source, reference, output}, make([]string, len(Aspects))...))
		}
		row := make([]string, len(systems))
		for system, output := range s.Outputs {
			row[system] = ids[output]
		}
		key.Samples = append(key.Samples, row)
	}
	return sheet, key
}

// Ratings is one rater's answers, by aspect and then by id. A blank cell is missing.
type Ratings map[string]map[string]int

// readColumns gives each row's cells in the named columns.
func readColumns(path string, names []string) ([][]string, error) {
	t, err := table.Read(path, names...)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(t.Rows))
	for _, name := range names {
		column, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		for i, cell := range t.Cells(column) {
			rows[i] = append(rows[i], strings.TrimSpace(cell))
		}
	}
	return rows, nil
}

// Read reads one rater's sheet.
func (k Key) Read(path string) (Ratings, error) {
	rows, err := readColumns(path, append([]string{"id"}, Aspects...))
	if err != nil {
		return nil, err
	}
	ratings, unread, count := Ratings{}, map[string]bool{}, 0
	for _, id := range slices.Concat(k.Samples...) {
		unread[id] = true
	}
	for _, aspect := range Aspects {
		ratings[aspect] = map[string]int{}
	}
	for _, row := range rows {
		id := row[0]
		if fresh, known := unread[id]; !known {
			return nil, fault.Inputf("%s: the key has no row %q: use the key that was exported with this sheet", path, id)
		} else if !fresh {
			return nil, fault.Inputf("%s has the row %s twice: each rater needs a file of their own", path, id)
		}
		unread[id] = false
		for i, cell := range row[1:] {
			value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
			if cell == "" {
				continue
			} else if err != nil || !(value >= 1 && value <= scale) || value != float64(int(value)) {
				return nil, fault.Inputf("%s, row %s: %s is %q: use a whole number from 1 to %d, or leave it blank", path, id, Aspects[i], cell, scale)
			}
			ratings[Aspects[i]][id], count = int(value), count+1
		}
	}
	if count == 0 {
		return nil, fault.Inputf("%s has no ratings yet", path)
	}
	return ratings, nil
}
