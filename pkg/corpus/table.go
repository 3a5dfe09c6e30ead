package corpus

import (
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/table"
	"restyle/pkg/text"
)

// ScoreColumn names the aligner's score. As the last of three columns it is no style.
const ScoreColumn = "score"

func (c *Corpus) readTable(path string, settings config.Data) error {
	if !table.Is(path) {
		return fault.Inputf("%s is neither a corpus folder nor a .csv, .tsv, .jsonl, .xlsx or .parquet table: for prose, use --style NAME=%[1]s", path)
	}
	t, err := table.Read(path, append([]string{settings.Source}, settings.Targets...)...)
	if err != nil || len(t.Rows) == 0 {
		return err
	}
	columns, err := chooseColumns(t, settings)
	if err != nil {
		return err
	}
	c.Notes = append(c.Notes, t.Notes...)
	for _, row := range t.Rows {
		for _, column := range columns {
			if err := checkText(row.Cell(column), path, row.Line); err != nil {
				return err
			}
		}
	}
	c.addRows(t, columns[0], columns[1:])
	return nil
}

func checkText(cell, path string, line int) error {
	if len(cell) > text.MaxLineBytes {
		return fault.Inputf("%s, line %d: a cell is longer than the limit of %d MB", path, line, text.MaxLineBytes>>20)
	}
	return text.CheckEncoding(cell, path, line)
}

// addRows makes a pair of each source and target that share a row. A text with no partner is unpaired.
func (c *Corpus) addRows(t *table.Table, source int, targets []int) {
	var tasks []*Task
	for _, target := range targets {
		tasks = append(tasks, c.addTask(t.Header[source], t.Header[target]))
	}
	cell := func(row table.Row, column int) string {
		return strings.ReplaceAll(strings.TrimSpace(row.Cell(column)), "\r\n", "\n")
	}
	for _, row := range t.Rows {
		from, paired := cell(row, source), false
		for i, task := range tasks {
			switch to := cell(row, targets[i]); {
			case to == "":
			case from == "":
				c.Unpaired[task.To] = append(c.Unpaired[task.To], to)
			default:
				task.add(Train, Row{from, []string{to}}, place{t.Source, row.Line})
				paired = true
			}
		}
		if from != "" && !paired {
			c.Unpaired[t.Header[source]] = append(c.Unpaired[t.Header[source]], from)
		}
	}
}

// chooseColumns returns the source's column, then the targets'.
func chooseColumns(t *table.Table, settings config.Data) ([]int, error) {
	names := t.Names()
	if len(names) == 3 && text.Fold(names[2]) == ScoreColumn {
		names = names[:2]
	}
	chosen, same := append([]string{settings.Source}, settings.Targets...), func(a, b string) bool { return text.Fold(a) == text.Fold(b) }
	switch {
	case len(names) < 2:
		return nil, fault.Inputf("%s: the header names only %s: a table needs a column for each of two styles or more", t.Source, t.Listed())
	case len(names) > 2 && (settings.Source == "" || len(settings.Targets) == 0):
		return nil, fault.Inputf("%s has the columns %s: choose among them with --set data.source=NAME --set data.targets=NAME,NAME", t.Source, t.Listed())
	case len(names) == 2 && (same(settings.Source, names[1]) || settings.Source == "" && slices.EqualFunc(settings.Targets, names[:1], same)):
		names[0], names[1] = names[1], names[0]
	}
	if settings.Source == "" {
		chosen[0] = names[0]
	}
	if len(settings.Targets) == 0 {
		chosen = append(chosen, names[1])
	}
	var columns []int
	for _, name := range chosen {
		column, err := t.Column(name)
		if err != nil {
			return nil, err
		} else if slices.Contains(columns, column) {
			return nil, fault.Inputf("%s: data.source and data.targets name %q twice", t.Source, name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}
