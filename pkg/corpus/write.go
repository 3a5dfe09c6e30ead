package corpus

import (
	"bytes"
	"encoding/csv"
	"strings"
)

// FormatTable writes rows as CSV with a separator. A cell that a spreadsheet would run as a formula gets a space
// before it, which reading trims.
func FormatTable(rows [][]string, separator rune) []byte {
	var table bytes.Buffer
	writer := csv.NewWriter(&table)
	writer.Comma = separator
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell; strings.IndexAny(cell, "=+-@\t\r") == 0 {
				cells[i] = " " + cell
			}
		}
		_ = writer.Write(cells) // a buffer takes anything
	}
	writer.Flush()
	return table.Bytes()
}
