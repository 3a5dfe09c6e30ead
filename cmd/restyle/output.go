package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"restyle/pkg/metric"
	"restyle/pkg/text"
)

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func formatScore(score *float64) string {
	if score == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f", *score)
}

// scoreTable has a row of scores after each row's labels. It leaves out the columns that no row fills.
type scoreTable struct {
	headings []string
	labels   [][]string
	scores   []metric.Scores
}

func (t *scoreTable) add(scores metric.Scores, labels ...string) {
	t.labels, t.scores = append(t.labels, labels), append(t.scores, scores)
}

func (t *scoreTable) print() error {
	rows := append([][]string{t.headings}, t.labels...)
	addColumn := func(heading string, cell func(metric.Scores) string) {
		rows[0] = append(rows[0], heading)
		for i, scores := range t.scores {
			rows[1+i] = append(rows[1+i], cell(scores))
		}
	}
	for _, column := range metric.Columns {
		if slices.ContainsFunc(t.scores, func(s metric.Scores) bool { return *column.Field(&s) != nil }) {
			addColumn(column.Name, func(s metric.Scores) string { return formatScore(*column.Field(&s)) })
		}
	}
	addColumn("lines", func(s metric.Scores) string { return text.Number(s.Lines) })
	return printTable(rows)
}
