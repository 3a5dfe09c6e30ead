package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// readWorkbook reads the first visible sheet that has a header, and the others that have the same.
func readWorkbook(t *Table, data []byte, wanted []string) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: text.MaxFileBytes, UnzipXMLSizeLimit: text.MaxFileBytes})
	if err != nil {
		return fault.Inputf("%s is not a workbook that can be read (%w): save it as .xlsx, with no password", t.Source, err)
	}
	sheets, err := t.sheetsOf(book, wanted)
	if len(sheets) == 0 {
		return err
	}
	first := sheets[0].Table
	for _, fits := range []func(sheet) bool{func(s sheet) bool { return len(s.Names()) > 1 }, func(s sheet) bool { return s.hasWanted }} {
		if at := slices.IndexFunc(sheets, fits); at >= 0 {
			first = sheets[at].Table
		}
	}
	t.Header = first.Header
	for _, s := range sheets {
		if slices.EqualFunc(s.Header, t.Header, func(a, b string) bool { return text.Fold(a) == text.Fold(b) }) && (s.visible || s.Table == first) {
			t.Rows, t.Notes = append(t.Rows, s.Rows...), append(t.Notes, s.Notes...)
		} else {
			t.Notes = append(t.Notes, s.Source+" is passed over: it is hidden, or has other columns than "+t.Listed())
		}
	}
	t.rewrite = func(column int, cells map[int]string) ([]byte, error) {
		for i, cell := range cells {
			name, err := excelize.CoordinatesToCellName(column+1, t.Rows[i].Line)
			if err = cmp.Or(err, book.SetCellStr(t.Rows[i].sheet, name, cell)); err != nil {
				return nil, err
			}
		}
		var out bytes.Buffer
		err := book.Write(&out)
		return out.Bytes(), err
	}
	return nil
}

type sheet struct {
	*Table
	visible, hasWanted bool
}

// sheetsOf lists those that hold anything, the visible ones first.
func (t *Table) sheetsOf(book *excelize.File, wanted []string) ([]sheet, error) {
	sheets := map[bool][]sheet{}
	for _, name := range book.GetSheetList() {
		s := sheet{Table: &Table{Source: fmt.Sprintf("%s, sheet %q", t.Source, name)}}
		lines, err := book.GetRows(name)
		if err != nil {
			return nil, fault.Inputf("%s is damaged: %w", s.Source, err)
		}
		var rows []Row
		for i, cells := range lines {
			if filled(cells) > 0 {
				rows = append(rows, Row{Cells: cells, Line: i + 1, sheet: name})
			}
		}
		s.visible, _ = book.GetSheetVisible(name) // the sheet is there
		_, s.hasWanted = headerOf(rows, wanted)
		if s.setRows(rows, wanted); rows != nil {
			sheets[s.visible] = append(sheets[s.visible], s)
		}
	}
	return append(sheets[true], sheets[false]...), nil
}
