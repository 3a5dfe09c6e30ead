package table_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"restyle/pkg/fault"
	"restyle/pkg/table"
)

func workbook(t *testing.T) string {
	book := excelize.NewFile()
	_ = book.SetCellStr("Sheet1", "A1", "Notes only")
	for sheet, rows := range map[string][][]any{"May": {{"Letters"}, {}, {"ID", "Body"}, {1, "Go, \"now\"."}}, "June": {{"id", "body"}, {2, "Two\nlines"}}} {
		_, _ = book.NewSheet(sheet)
		for i, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			_ = book.SetSheetRow(sheet, cell, &row)
		}
	}
	_ = book.MoveSheet("May", "June")
	data, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func columnar(t *testing.T) string {
	type letter struct {
		ID   int64    `parquet:"id"`
		Body *string  `parquet:"body,optional"`
		Tags []string `parquet:"tags,list"`
	}
	var data bytes.Buffer
	if err := parquet.Write(&data, []letter{{1, new(`Go, "now".`), []string{"a", "b"}}, {2, new("Two\nlines"), nil}}); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func column(t *testing.T, name, data string) (*table.Table, int) {
	const wanted = "body"
	t.Helper()
	read, err := table.Parse(name, []byte(data), wanted)
	if err != nil {
		t.Fatal(err)
	}
	at, err := read.Column(wanted)
	if err != nil {
		t.Fatal(err)
	}
	return read, at
}

func TestEveryWayOfSavingGivesTheSameCellsAndTakesNewOnes(t *testing.T) {
	for name, data := range map[string]string{
		"clean.csv":  "id,body\n1,\"Go, \"\"now\"\".\"\n2,\"Two\nlines\"\n",
		"excel.csv":  "\ufeffLetters, 2026;;\r\n;;\r\nID;Body ;extra\r\n1;\"Go, \"\"now\"\".\";a,b\r\n;;\r\n2;\"Two\r\nlines\";\r\n",
		"sep.csv":    "sep=|\nid|body\n1|\"Go, \"\"now\"\".\"\n2|\"Two\nlines\"",
		"mac.csv":    "id,body\r1,\"Go, \"\"now\"\".\"\r2,\"Two\rlines\"\r",
		"titled.tsv": "Letters\n\nid\tbody\n1\t\"Go, \"\"now\"\".\"\n2\t\"Two\nlines\"\n",
		"input":      `{"id": 1, "body": "Go, \"now\".", "n": [1.0]}` + "\r\n\r\n" + `{"body": "Two\nlines", "id": 2}`,
		"book.xlsx":  workbook(t), "columns.parquet": columnar(t),
	} {
		read, body := column(t, name, data)
		if diff := cmp.Diff([]string{`Go, "now".`, "Two\nlines"}, read.Cells(body)); diff != "" {
			t.Fatal(name, diff)
		}
		want := []string{"a;b|c,\td", "\"é\"\n<b>"}
		written, err := read.With(body, want)
		if err != nil {
			t.Fatal(err)
		}
		again, _ := column(t, name, string(written))
		for i, row := range again.Rows {
			if read.Rows[i].Cells[body] = want[i]; !slices.Equal(row.Cells, read.Rows[i].Cells) {
				t.Errorf("%s has the row %q, want %q", name, row.Cells, read.Rows[i].Cells)
			}
		}
	}
}

func TestOtherBytesStayAndNoFormulaIsMade(t *testing.T) {
	for name, c := range map[string][2]string{
		"a.csv":   {"\ufeffn;body;x\r\n 007;old;\"q\"\r\n\r\n1e3;;\r\n", "\ufeffn;body;x\r\n 007; =1+1;\"q\"\r\n\r\n1e3;;\r\n"},
		"b.csv":   {"\ufeffＮ,body\n1, - old\n2,\n", "\ufeffＮ,body\n1, =1+1\n2,\n"},
		"a.jsonl": {`{ "n":1.50, "body" : "old","x":"\u00e9"}` + "\n{}\n", `{ "n":1.50, "body" : "=1+1","x":"\u00e9"}` + "\n{}\n"},
	} {
		read, body := column(t, name, c[0])
		if got, _ := read.With(body, []string{"=1+1", "never written"}); string(got) != c[1] {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestWhatFormatDefusesReadsBackAsItWas(t *testing.T) {
	read, body := column(t, "a.tsv", string(table.Format([][]string{{"n", "body"}, {"1", "- Come here."}}, '\t')))
	if got := strings.TrimSpace(read.Rows[0].Cells[body]); got != "- Come here." {
		t.Error(got)
	}
}

func FuzzATableIsReadOrRefused(f *testing.F) {
	for ending, data := range []string{"t\na;b\n\"1\n\";2\n", "a\tb\n\"1\t2\n", `{"a": "1", "b": [2]}`, "PK\x03\x04", "PAR1\x00\x00\x00\x00PAR1"} {
		f.Add(uint8(ending), []byte(data))
	}
	f.Fuzz(func(t *testing.T, ending uint8, data []byte) {
		name := []string{"t.csv", "t.tsv", "t.jsonl", "t.xlsx", "t.parquet"}[ending%5]
		read, err := table.Parse(name, data, "a")
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatal(err)
			}
			return
		}
		if at, err := read.Column("a"); err == nil {
			written, _ := read.With(at, slices.Repeat([]string{"x"}, len(read.Rows)))
			if again, err := table.Parse(name, written, "a"); err == nil && name == "t.jsonl" && len(again.Rows) != len(read.Rows) {
				t.Fatalf("%q became %q", data, written)
			}
		}
	})
}
