package corpus

import (
	"cmp"
	"slices"

	"restyle/pkg/list"
	"restyle/pkg/text"
)

func (c *Corpus) sample(limit int) {
	if limit == 0 {
		return
	}
	c.notef("using at most %s of each set: see data.sample", text.Count(limit, "row"))
	for _, task := range c.Tasks {
		for split, rows := range task.Rows {
			task.Rows[split] = Sample(rows, limit)
		}
	}
	for _, styles := range []map[string][]string{c.Unpaired, c.Judge} {
		for style, lines := range styles {
			styles[style] = SampleLines(lines, limit)
		}
	}
}

// Sample picks up to limit rows by a hash of their source, so that it is the same sample every time.
func Sample(rows []Row, limit int) []Row {
	return sampleBy(rows, limit, func(row Row) string { return row.Source })
}

// SampleLines is Sample for unpaired text.
func SampleLines(lines []string, limit int) []string {
	return sampleBy(lines, limit, func(line string) string { return line })
}

func sampleBy[T any](items []T, limit int, textOf func(T) string) []T {
	if len(items) <= limit {
		return items
	}
	order, ranks := make([]int, len(items)), make([]uint32, len(items))
	for i, item := range items {
		order[i], ranks[i] = i, uint32(FingerprintOf(textOf(item))) // the low bits, which play no part in the cut
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return list.Pick(items, slices.Sorted(slices.Values(order[:limit])))
}
