package corpus

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"restyle/pkg/fault"
)

func readCSV(path string, data []byte) (table, error) {
	// Spreadsheets in many countries save CSV with semicolons.
	separator := ','
	header, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	if i := bytes.IndexAny(header, ";\t"); i >= 0 && !bytes.ContainsRune(header, ',') {
		separator = rune(header[i])
	}
	return readQuoted(path, data, separator)
}

// readTSV follows a spreadsheet's quoting if the whole file does. Other programs write quotation marks as text.
func readTSV(path string, data []byte) (table, error) {
	if t, err := readQuoted(path, data, '\t'); err == nil && !quotesAreText(t, data) {
		return t, nil
	}
	var t table
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if err := t.add(path, number, strings.Split(strings.TrimRight(line, "\r\n"), "\t")); err != nil {
			return t, err
		}
	}
	return t, nil
}

// quotesAreText reports whether marks were taken for quoting where no cell needed any, with a bare header
// to show that the writer does not quote everything. Such marks surround quoted speech.
func quotesAreText(t table, data []byte) bool {
	return !bytes.HasPrefix(data, []byte(`"`)) && !slices.ContainsFunc(t.rows, func(row []string) bool {
		return strings.ContainsAny(strings.Join(row, ""), "\"\t\n")
	})
}

func readQuoted(path string, data []byte, separator rune) (table, error) {
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	var t table
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return t, fault.Inputf("%s: %w: put a cell that holds a quotation mark in quotes, and double the mark", path, err)
		}
		line, _ := reader.FieldPos(0)
		if err := t.add(path, line, cells); err != nil {
			return t, err
		}
	}
}

// add takes the first row that is not blank as the header, and refuses text in a column that has no name.
func (t *table) add(path string, line int, cells []string) error {
	isBlank := func(cells ...string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }
	switch {
	case isBlank(cells...):
	case t.header == nil:
		t.header = cells
	case len(cells) > len(t.header) && !isBlank(cells[len(t.header):]...):
		return fault.Inputf("%s, line %d: %d cells, but the header has %d: the first row must name the styles, "+
			"and a cell that holds the separator must be in quotes", path, line, len(cells), len(t.header))
	default:
		t.rows = append(t.rows, cells)
	}
	return nil
}

// readJSONLines takes the keys, in order of appearance, as the columns.
func readJSONLines(path string, data []byte) (table, error) {
	var t table
	number := 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := t.addObject(line); err != nil {
			return t, fault.Inputf("%s, line %d: %w: each line must be one JSON object, with a key for each style", path, number, err)
		}
	}
	return t, nil
}

func (t *table) addObject(line []byte) error {
	if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return errors.New("not an object")
	}
	row := make([]string, len(t.header))
	for decoder.More() {
		key, _ := decoder.Token() // the line is known to be valid
		var value json.RawMessage
		_ = decoder.Decode(&value)
		column := slices.Index(t.header, key.(string))
		if column < 0 {
			column, t.header, row = len(row), append(t.header, key.(string)), append(row, "")
		}
		if json.Unmarshal(value, &row[column]) != nil {
			row[column] = string(value) // a number, say, stands as it was written
		}
	}
	t.rows = append(t.rows, row)
	return nil
}
