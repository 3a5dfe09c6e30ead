// Package table reads CSV, TSV, JSON Lines, xlsx and Parquet, and writes them again with one column changed.
package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Table is the rows below a header.
type Table struct {
	Source string
	Header []string
	Rows   []Row
	Notes  []string // what was passed over

	notText map[int]int // by column, the first line whose cell is a list or an object
	// rewrite gives the file with other text in a column, by row.
	rewrite func(column int, cells map[int]string) ([]byte, error)
}

// Row may be shorter than the header.
type Row struct {
	Cells []string
	Line  int

	start, end int    // its bytes, in a text file
	sheet      string // in a workbook
}

// Cell is empty past the row's end.
func (r Row) Cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func filled(cells []string) int { return len(slices.DeleteFunc(slices.Clone(cells), isBlank)) }

type reader func(t *Table, data []byte, wanted []string) error

var readers = map[string]reader{
	".csv": asText(readCSV), ".tsv": asText(readTSV), ".jsonl": asText(readJSONLines), ".ndjson": asText(readJSONLines),
	".xlsx": readWorkbook, ".parquet": readParquet,
}

// Is goes by a file's name.
func Is(path string) bool { return readers[text.Ending(path)] != nil }

// IsBinary holds for the formats that are not text.
func IsBinary(path string) bool {
	return text.Ending(path) == ".xlsx" || text.Ending(path) == ".parquet"
}

// Read reads a file. The names of columns that are wanted, if any, help to tell the header from a title.
func Read(path string, wanted ...string) (*Table, error) {
	if !Is(path) {
		return nil, fault.Inputf("%s is not a .csv, .tsv, .jsonl, .xlsx or .parquet table", path)
	}
	data, err := text.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, wanted...)
}

// Parse is Read for a file's bytes. If its name does not say, they are JSON Lines or CSV.
func Parse(source string, data []byte, wanted ...string) (*Table, error) {
	ending := text.Ending(source)
	if !Is(source) && bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \r\n"), []byte("{")) {
		ending = ".jsonl"
	} else if !Is(source) {
		ending = ".csv"
	}
	t := &Table{Source: source, notText: map[int]int{}}
	return t, readers[ending](t, data, slices.DeleteFunc(slices.Clone(wanted), isBlank))
}

// asText decodes a file for a reader. If it had a byte-order mark, so does what is written, or Excel would misread it.
func asText(read reader) reader {
	return func(t *Table, raw []byte, wanted []string) error {
		data, number := text.Decoded(raw), 0
		for line := range bytes.Lines(data) {
			number++
			if err := text.CheckEncoding(string(line), t.Source, number); err != nil {
				return err
			}
		}
		err := read(t, data, wanted)
		if rewrite := t.rewrite; bytes.HasPrefix(raw, []byte("\ufeff")) || len(raw) > 0 && raw[0] >= 0xfe { // either encoding's mark
			t.rewrite = func(column int, cells map[int]string) ([]byte, error) {
				data, err := rewrite(column, cells)
				return append([]byte("\ufeff"), data...), err
			}
		}
		return err
	}
}

// mostAboveHeader is how many rows of title are looked past.
const mostAboveHeader = 20

// headerOf finds, among rows that are not blank, the first with the wanted names, or else the first with two cells.
// It is -1 if there is neither.
func headerOf(rows []Row, wanted []string) (at int, hasWanted bool) {
	rows = rows[:min(len(rows), mostAboveHeader)]
	if at = slices.IndexFunc(rows, func(row Row) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return find(row.Cells, name) == nil })
	}); at >= 0 {
		return at, true
	}
	return slices.IndexFunc(rows, func(row Row) bool { return filled(row.Cells) > 1 }), false
}

// setRows takes the header from among rows that are not blank.
func (t *Table) setRows(rows []Row, wanted []string) {
	if len(rows) == 0 {
		return
	}
	at, _ := headerOf(rows, wanted)
	if at = max(at, 0); at > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s: the header is on line %d, and what is above it is taken for a title", t.Source, rows[at].Line))
	}
	t.Header, t.Rows = nil, rows[at+1:]
	for _, name := range rows[at].Cells {
		t.Header = append(t.Header, strings.TrimSpace(name))
	}
}

// find lists the columns that have a name or, if none has it exactly, that have it in another case.
func find(header []string, name string) (columns []int) {
	for _, spell := range []func(string) string{strings.TrimSpace, text.Fold} {
		for column, heading := range header {
			if spell(heading) == spell(name) {
				columns = append(columns, column)
			}
		}
		if columns != nil {
			break
		}
	}
	return columns
}

// Names lists the columns that have one.
func (t *Table) Names() []string { return slices.DeleteFunc(slices.Clone(t.Header), isBlank) }

// Listed is the names, for a message.
func (t *Table) Listed() string { return `"` + strings.Join(t.Names(), `", "`) + `"` }

// Column finds a column of text by its name, in any case.
func (t *Table) Column(name string) (int, error) {
	switch columns := find(t.Header, name); {
	case len(t.Names()) == 0:
		return 0, fault.Inputf("%s has no header, and so no column %q", t.Source, name)
	case columns == nil || isBlank(name):
		return 0, fault.Inputf("%s has no column %q: did you mean %q? Its columns are %s", t.Source, name, fault.Nearest(name, t.Names()), t.Listed())
	case len(columns) > 1:
		return 0, fault.Inputf("%s has two columns named %q: rename one", t.Source, name)
	case t.notText[columns[0]] > 0:
		return 0, fault.Inputf("%s, line %d: %s is not text, but a list or an object", t.Source, t.notText[columns[0]], name)
	default:
		return columns[0], nil
	}
}

// Cells lists a column's.
func (t *Table) Cells(column int) []string {
	cells := make([]string, len(t.Rows))
	for i, row := range t.Rows {
		cells[i] = row.Cell(column)
	}
	return cells
}

// With is the file with other cells in a column. All else stays as it was, and so do blank cells.
func (t *Table) With(column int, cells []string) ([]byte, error) {
	changed := map[int]string{}
	for i, row := range t.Rows {
		if old := row.Cell(column); cells[i] != old && !isBlank(old) {
			changed[i] = cells[i]
		}
	}
	return t.rewrite(column, changed)
}

// splice is a text file with each changed row put through change.
func (t *Table) splice(data []byte, cells map[int]string, change func(row []byte, cell string) []byte) []byte {
	out, done := make([]byte, 0, len(data)), 0
	for i, row := range t.Rows {
		if cell, changed := cells[i]; changed {
			out, done = append(append(out, data[done:row.start]...), change(data[row.start:row.end], cell)...), row.end
		}
	}
	return append(out, data[done:]...)
}
