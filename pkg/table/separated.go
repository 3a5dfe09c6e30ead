package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"restyle/pkg/fault"
)

// separatorLine is how some exports tell Excel their separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`)

func readCSV(t *Table, data []byte, wanted []string) error {
	separator, start := separatorOf(data, wanted), 0
	if match := separatorLine.FindSubmatch(data); match != nil {
		separator, start = match[1][0], len(match[0])
	}
	rows, err := quotedRows(data, separator, math.MaxInt)
	if err != nil {
		return fault.Inputf("%s: %w: put a cell that holds a quotation mark in quotes, and double the mark", t.Source, err)
	}
	return t.setSeparated(data, slices.DeleteFunc(rows, func(row Row) bool { return row.start < start }), separator, true, wanted)
}

// separatorOf takes the one under which the wanted header is there, and then that under which most rows are as wide
// as the header. Spreadsheets in many countries save CSV with semicolons.
func separatorOf(data []byte, wanted []string) byte {
	const sampled = 200
	best, most := byte(','), 0
	for _, separator := range []byte(",;\t") {
		rows, _ := quotedRows(data, separator, sampled) // as far as they go
		at, hasWanted := headerOf(rows, wanted)
		if at < 0 {
			continue
		}
		fit := len(slices.DeleteFunc(slices.Clone(rows[at:]), func(row Row) bool { return len(row.Cells) != len(rows[at].Cells) }))
		if hasWanted {
			fit += sampled
		}
		if fit > most {
			best, most = separator, fit
		}
	}
	return best
}

// readTSV follows a spreadsheet's quoting if the whole file does. Other programs write quotation marks as text.
func readTSV(t *Table, data []byte, wanted []string) error {
	if rows, err := quotedRows(data, '\t', math.MaxInt); err == nil && isQuoted(rows, data) {
		return t.setSeparated(data, rows, '\t', true, wanted)
	}
	var rows []Row
	row := Row{}
	for line := range strings.Lines(string(data)) {
		row = Row{Cells: strings.Split(strings.TrimRight(line, "\r\n"), "\t"), Line: row.Line + 1, start: row.end, end: row.end + len(line)}
		if !isBlank(line) {
			rows = append(rows, row)
		}
	}
	return t.setSeparated(data, rows, '\t', false, wanted)
}

var defusedCell = regexp.MustCompile(`(?m)(?:^|\t)" [-=+@]`) // as Format writes one

// isQuoted tells quoting from the marks around speech: the header is quoted too, or some cell needed its quotes.
// A tab inside quotes means that speech has run on from one row into another.
func isQuoted(rows []Row, data []byte) bool {
	someCellHas := func(characters string) bool {
		return slices.ContainsFunc(rows, func(row Row) bool { return strings.ContainsAny(strings.Join(row.Cells, ""), characters) })
	}
	return bytes.HasPrefix(data, []byte(`"`)) || bytes.Contains(data, []byte(`""`)) || defusedCell.Match(data) || someCellHas("\n") && !someCellHas("\t")
}

// quotedRows reads up to a number of rows that are not blank.
func quotedRows(data []byte, separator byte, most int) (rows []Row, err error) {
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = rune(separator), -1, separator != '\t'
	for len(rows) < most {
		row := Row{start: len(data) - len(bytes.TrimLeft(data[reader.InputOffset():], "\r\n"))}
		if row.Cells, err = reader.Read(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		row.Line, _ = reader.FieldPos(0)
		if row.end = int(reader.InputOffset()); filled(row.Cells) > 0 {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// setSeparated refuses text in a column that has no name, which a cell that lacks its quotes would put there.
func (t *Table) setSeparated(data []byte, rows []Row, separator byte, quoted bool, wanted []string) error {
	t.setRows(rows, wanted)
	for _, row := range t.Rows {
		if len(row.Cells) > len(t.Header) && filled(row.Cells[len(t.Header):]) > 0 {
			return fault.Inputf("%s, line %d: %d cells, but the header has %d: the header must name each column, "+
				"and a cell that holds the separator must be in quotes", t.Source, row.Line, len(row.Cells), len(t.Header))
		}
	}
	t.rewrite = func(column int, cells map[int]string) ([]byte, error) {
		return t.splice(data, cells, func(row []byte, cell string) []byte {
			start, end := cellAt(row, separator, quoted, column)
			if !isFormula(strings.TrimPrefix(string(row[start:end]), `"`)) {
				cell = defused(cell)
			}
			if !quoted {
				cell = strings.NewReplacer("\t", " ", "\n", " ").Replace(cell)
			} else if row[start] == '"' || strings.ContainsAny(cell, "\"\r\n"+string(separator)) {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			return slices.Concat(row[:start], []byte(cell), row[end:])
		}), nil
	}
	return nil
}

// cellAt finds the bytes of a cell that a valid row has.
func cellAt(row []byte, separator byte, quoted bool, column int) (start, end int) {
	row, within := bytes.TrimRight(row, "\r\n"), false
	for end = 0; end < len(row); end++ {
		if row[end] == '"' && quoted {
			within = !within
		} else if row[end] == separator && !within {
			if column--; column < 0 {
				break
			}
			start = end + 1
		}
	}
	return start, end
}

func isFormula(cell string) bool { return strings.IndexAny(cell, "=+-@\t\r") == 0 }

// defused puts a space, which reading trims, before a cell that a spreadsheet would run as a formula.
func defused(cell string) string {
	if isFormula(cell) {
		return " " + cell
	}
	return cell
}

// Format writes rows as CSV with a separator, and no formulas.
func Format(rows [][]string, separator rune) []byte {
	var table bytes.Buffer
	writer := csv.NewWriter(&table)
	writer.Comma = separator
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = defused(cell)
		}
		_ = writer.Write(cells) // a buffer takes anything
	}
	writer.Flush()
	return table.Bytes()
}
