package text

import "hash/fnv"

// Seed gives a text random numbers of its own: a seed that depends on it and on the given seed alone.
func Seed(seed uint64, text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return seed ^ hash.Sum64()
}
