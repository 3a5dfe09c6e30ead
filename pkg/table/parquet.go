package table

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// readParquet names a field of a struct with a dot, as in translation.en. A row's number stands for its line.
func readParquet(t *Table, data []byte, _ []string) (err error) {
	defer func() {
		if failure := recover(); failure != nil { // as the library does on some damaged files
			err = fault.Inputf("%s is damaged: %v", t.Source, failure)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fault.Inputf("%s is not a Parquet file that can be read: %w", t.Source, err)
	}
	for column, path := range file.Schema().Columns() {
		name := strings.Join(path, ".")
		if leaf, _ := file.Schema().Lookup(path...); leaf.MaxRepetitionLevel > 0 {
			name, t.notText[column] = path[0], 1
		} else if strings.HasPrefix(name, "__index_level_") { // pandas's index has no name
			name = ""
		}
		t.Header = append(t.Header, name)
	}
	size := 0
	err = eachRow(file, func(values parquet.Row) error {
		row := Row{Cells: make([]string, len(t.Header)), Line: len(t.Rows) + 1}
		for _, value := range values {
			if !value.IsNull() && t.notText[value.Column()] == 0 {
				row.Cells[value.Column()] = value.String()
			}
		}
		line := strings.Join(row.Cells, " ")
		if t.Rows, size = append(t.Rows, row), size+len(line)+1; size > text.MaxFileBytes {
			return errors.New("it unpacks to over the limit of 2 GB")
		}
		return nil
	})
	if err != nil {
		return fault.Inputf("cannot read %s: %w", t.Source, err)
	}
	t.rewrite = func(column int, cells map[int]string) ([]byte, error) { return rewriteParquet(file, column, cells) }
	return nil
}

func eachRow(file *parquet.File, do func(parquet.Row) error) error {
	reader, rows := parquet.NewReader(file), make([]parquet.Row, 256)
	defer reader.Close()
	for {
		count, err := reader.ReadRows(rows)
		for _, row := range rows[:count] {
			if err := do(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func rewriteParquet(file *parquet.File, column int, cells map[int]string) ([]byte, error) {
	options := []parquet.WriterOption{file.Schema(), parquet.Compression(&parquet.Snappy)}
	for _, note := range file.Metadata().KeyValueMetadata {
		options = append(options, parquet.KeyValueMetadata(note.Key, note.Value))
	}
	var out bytes.Buffer
	writer, number := parquet.NewWriter(&out, options...), 0
	err := eachRow(file, func(row parquet.Row) error {
		cell, changed := cells[number]
		for i, old := range row {
			if changed && old.Column() == column && old.Kind() == parquet.ByteArray {
				row[i] = parquet.ByteArrayValue([]byte(cell)).Level(old.RepetitionLevel(), old.DefinitionLevel(), column)
			}
		}
		number++
		_, err := writer.WriteRows([]parquet.Row{row})
		return err
	})
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
