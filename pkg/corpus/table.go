package corpus

import (
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// table has one column for each style. A row may be shorter than the header.
type table struct {
	header  []string
	rows    [][]string
	notText map[int]int // by column, the first line whose cell is a list or an object
}

func (t table) cell(row, column int) string {
	if column >= len(t.rows[row]) {
		return ""
	}
	return strings.TrimSpace(t.rows[row][column])
}

var tableReaders = map[string]func(path string, data []byte) (table, error){
	".csv": readCSV, ".tsv": readTSV, ".jsonl": readJSONLines, ".ndjson": readJSONLines,
}

// ScoreColumn names the aligner's score. As the last of three columns it is no style.
const ScoreColumn = "score"

func loadTable(path string) (table, error) {
	read, known := tableReaders[strings.ToLower(filepath.Ext(path))]
	if !known {
		return table{}, fault.Inputf("%s is neither a corpus folder nor a .csv, .tsv or .jsonl table", path)
	}
	data, err := text.ReadFile(path)
	if err != nil {
		return table{}, err
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if err := text.CheckEncoding(line, path, number); err != nil {
			return table{}, err
		}
	}
	return read(path, data)
}

// ReadColumns reads the named columns of a table, whatever their case and order.
func ReadColumns(path string, names []string) ([][]string, error) {
	t, err := loadTable(path)
	if err != nil {
		return nil, err
	}
	rows := make([][]string, len(t.rows))
	for _, name := range names {
		column := slices.IndexFunc(t.header, func(heading string) bool { return strings.EqualFold(strings.TrimSpace(heading), name) })
		if column < 0 {
			return nil, fault.Inputf("%s has no column %q in its first row", path, name)
		}
		for row := range rows {
			rows[row] = append(rows[row], t.cell(row, column))
		}
	}
	return rows, nil
}

func (c *Corpus) readTable(path string, settings config.Data) error {
	t, err := loadTable(path)
	if err != nil || len(t.rows) == 0 {
		return err
	}
	columns, err := t.chooseColumns(path, settings)
	if err != nil {
		return err
	}
	c.addRows(t, columns[0], columns[1:])
	return nil
}

// addRows makes a pair of each source and target that share a row. A text with no partner is unpaired.
func (c *Corpus) addRows(t table, source int, targets []int) {
	var tasks []*Task
	for _, target := range targets {
		tasks = append(tasks, c.addTask(t.header[source], t.header[target]))
	}
	for row := range t.rows {
		from, paired := t.cell(row, source), false
		for i, task := range tasks {
			switch to := t.cell(row, targets[i]); {
			case to == "":
			case from == "":
				c.Unpaired[task.To] = append(c.Unpaired[task.To], to)
			default:
				task.Rows[Train], paired = append(task.Rows[Train], Row{from, []string{to}}), true
			}
		}
		if from != "" && !paired {
			c.Unpaired[t.header[source]] = append(c.Unpaired[t.header[source]], from)
		}
	}
}

// chooseColumns returns the source's column, then the targets'.
func (t table) chooseColumns(path string, settings config.Data) ([]int, error) {
	var names []string
	for i, name := range t.header {
		if t.header[i] = strings.TrimSpace(name); t.header[i] != "" {
			names = append(names, t.header[i])
		}
	}
	listed := `"` + strings.Join(names, `", "`) + `"`
	if len(names) == 3 && names[2] == ScoreColumn {
		names = names[:2]
	}
	chosen := append([]string{settings.Source}, settings.Targets...)
	switch {
	case len(names) < 2:
		return nil, fault.Inputf("%s: the header names only %s: a table needs a column for each of two styles or more", path, listed)
	case len(names) > 2 && (settings.Source == "" || len(settings.Targets) == 0):
		return nil, fault.Inputf("%s has the columns %s: choose among them with --set data.source=NAME --set data.targets=NAME,NAME", path, listed)
	case len(names) == 2 && (settings.Source == names[1] || settings.Source == "" && slices.Equal(settings.Targets, names[:1])):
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
		column := slices.Index(t.header, name)
		switch {
		case column < 0:
			return nil, fault.Inputf("%s has no column %q: did you mean %q? Its columns are %s", path, name, fault.Nearest(name, names), listed)
		case slices.Contains(t.header[column+1:], name):
			return nil, fault.Inputf("%s has two columns named %q: rename one", path, name)
		case t.notText[column] > 0:
			return nil, fault.Inputf("%s, line %d: %s is not text, but a list or an object", path, t.notText[column], name)
		case slices.Contains(columns, column):
			return nil, fault.Inputf("%s: data.source and data.targets name %q twice", path, name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}
