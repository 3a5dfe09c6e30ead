// Package list has what the standard library's slices lacks.
package list

// Pick lists the items at the indices, in their order.
func Pick[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}
