package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// field is one of an object's, with the place where its value ends.
type field struct {
	key   string
	value json.RawMessage
	end   int
}

func fieldsOf(line []byte) (fields []field, err error) {
	if !json.Valid(line) {
		return nil, json.Unmarshal(line, new(any))
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, errors.New("not an object")
	}
	for decoder.More() { // it is known to be valid
		key, _ := decoder.Token()
		f := field{key: strings.TrimSpace(key.(string))}
		_ = decoder.Decode(&f.value)
		f.end = int(decoder.InputOffset())
		fields = append(fields, f)
	}
	return fields, nil
}

// readJSONLines takes the keys as the columns, in the order of the first object that has the most of them.
func readJSONLines(t *Table, data []byte, _ []string) error {
	const mostColumns = 1000
	var objects [][]field
	columns, fullest, row := text.NewVocabulary[string](), 0, Row{}
	for line := range bytes.Lines(data) {
		if row = (Row{Line: row.Line + 1, start: row.end, end: row.end + len(line)}); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		fields, err := fieldsOf(line)
		if err != nil {
			return fault.Inputf("%s, line %d: %w: each line must be one JSON object, with a key for each column", t.Source, row.Line, err)
		}
		var earlier []string
		if len(fields) > fullest {
			fullest, earlier, columns = len(fields), columns.Entries(), text.NewVocabulary[string]()
		}
		for _, f := range fields {
			columns.Add(f.key)
		}
		for _, key := range earlier {
			columns.Add(key)
		}
		if objects, t.Rows = append(objects, fields), append(t.Rows, row); columns.Len() > mostColumns {
			return fault.Inputf("%s, line %d: the objects have over %s different keys, which is the limit", t.Source, row.Line, text.Number(mostColumns))
		}
	}
	t.Header = columns.Entries()
	for i, fields := range objects {
		cells := make([]string, columns.Len())
		for _, f := range fields {
			if column := columns.ID(f.key); f.value[0] == '[' || f.value[0] == '{' {
				t.notText[column] = cmp.Or(t.notText[column], t.Rows[i].Line)
			} else if json.Unmarshal(f.value, &cells[column]) != nil {
				cells[column] = string(f.value) // a number, say, stands as it was written
			}
		}
		t.Rows[i].Cells = cells
	}
	t.rewrite = func(column int, cells map[int]string) ([]byte, error) {
		return t.splice(data, cells, func(line []byte, cell string) []byte { return withField(line, t.Header[column], cell) }), nil
	}
	return nil
}

// withField changes a field that is a string.
func withField(line []byte, key, value string) []byte {
	var written bytes.Buffer
	encoder := json.NewEncoder(&written)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)   // a buffer takes any string
	fields, _ := fieldsOf(line) // which has been read once
	for _, f := range slices.Backward(fields) {
		if f.key == key && f.value[0] == '"' {
			return slices.Concat(line[:f.end-len(f.value)], bytes.TrimSpace(written.Bytes()), line[f.end:])
		}
	}
	return line
}
