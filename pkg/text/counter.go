package text

import (
	"cmp"
	"slices"
)

// Counter counts occurrences. The zero value is ready to use.
type Counter[T comparable] struct {
	counts map[T]int
	order  []T
}

// Add counts one occurrence of each.
func (c *Counter[T]) Add(entries ...T) {
	if c.counts == nil {
		c.counts = map[T]int{}
	}
	for _, entry := range entries {
		if c.counts[entry]++; c.counts[entry] == 1 {
			c.order = append(c.order, entry)
		}
	}
}

// Count is how often the entry occurred.
func (c *Counter[T]) Count(entry T) int { return c.counts[entry] }

// Commonest lists up to limit of the entries that pass keep, commonest first and then in order of appearance.
func (c *Counter[T]) Commonest(limit int, keep func(T) bool) []T {
	entries := slices.DeleteFunc(slices.Clone(c.order), func(entry T) bool { return !keep(entry) })
	slices.SortStableFunc(entries, func(a, b T) int { return cmp.Compare(c.counts[b], c.counts[a]) })
	return entries[:min(limit, len(entries))]
}
