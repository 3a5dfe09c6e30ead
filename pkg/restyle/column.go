package restyle

import (
	"context"

	"restyle/pkg/agent"
	"restyle/pkg/table"
)

// TransferColumn rewrites one column of a table, and returns the table's file with all else as it was.
func (r *Run) TransferColumn(ctx context.Context, from, to string, t *table.Table, name string, options agent.Options) ([]byte, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	cells := t.Cells(column)
	for start, end, size := 0, 0, 0; start < len(cells); start, size = end, 0 {
		for ; end < len(cells) && end-start < streamLines && size < streamBytes; end++ {
			size += len(cells[end])
		}
		rewrites, err := r.Rewrite(ctx, from, to, cells[start:end], options)
		if err != nil {
			return nil, err
		}
		copy(cells[start:], agent.Best(rewrites))
	}
	return t.With(column, cells)
}
