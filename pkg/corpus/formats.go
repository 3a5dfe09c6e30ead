package corpus

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/text"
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
	if t, err := readQuoted(path, data, '\t'); err == nil && isQuoted(t, data) {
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

// isQuoted tells quoting from the marks around speech: the header is quoted too, or some cell needed its quotes.
// A tab inside quotes means that speech has run on from one row into another.
func isQuoted(t table, data []byte) bool {
	someCellHas := func(characters string) bool {
		return slices.ContainsFunc(t.rows, func(row []string) bool { return strings.ContainsAny(strings.Join(row, ""), characters) })
	}
	return bytes.HasPrefix(data, []byte(`"`)) || bytes.Contains(data, []byte(`""`)) || someCellHas("\n") && !someCellHas("\t")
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

// readJSONLines takes the keys as the columns, in the order of the first object that has the most of them.
func readJSONLines(path string, data []byte) (table, error) {
	var objects []map[string]json.RawMessage
	var numbers []int
	columns, fullest, number := text.NewVocabulary[string](), 0, 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal(line, &object); err != nil {
			if errors.As(err, new(*json.UnmarshalTypeError)) {
				err = errors.New("not an object")
			}
			return table{}, fault.Inputf("%s, line %d: %w: each line must be one JSON object, with a key for each style", path, number, err)
		}
		if len(object) > fullest {
			fullest, columns = len(object), text.NewVocabulary(append(keysInOrder(line), columns.Entries()...)...)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			columns.Add(key)
		}
		objects, numbers = append(objects, object), append(numbers, number)
	}
	t := table{header: columns.Entries(), notText: map[int]int{}}
	for i, object := range objects {
		row := make([]string, columns.Len())
		for key, value := range object {
			if column := columns.ID(key); value[0] == '[' || value[0] == '{' {
				t.notText[column] = cmp.Or(t.notText[column], numbers[i])
			} else if json.Unmarshal(value, &row[column]) != nil {
				row[column] = string(value) // a number, say, stands as it was written
			}
		}
		t.rows = append(t.rows, row)
	}
	return t, nil
}

// keysInOrder lists the keys of an object that is known to be valid.
func keysInOrder(object []byte) (keys []string) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, _ = decoder.Token(); decoder.More(); _ = decoder.Decode(new(json.RawMessage)) {
		key, _ := decoder.Token()
		keys = append(keys, key.(string))
	}
	return keys
}
