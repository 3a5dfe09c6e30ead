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

// Spread lists that many items at most, evenly spaced.
func Spread[T any](items []T, most int) []T {
	spread := make([]T, min(most, len(items)))
	for i := range spread {
		spread[i] = items[i*len(items)/len(spread)]
	}
	return spread
}
