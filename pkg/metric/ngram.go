package metric

import "math/bits"

// extend hashes one more symbol onto a sequence. Among one sentence's n-grams, 64 bits do not collide in practice.
func extend(hash, symbol uint64) uint64 {
	high, low := bits.Mul64(hash^0x9e3779b97f4a7c15, symbol^0xd6e8feb86659fd93)
	return high ^ low
}

// ngrams indexes one hypothesis's n-grams of every order, in a table that is reused for the next.
type ngrams struct {
	table []gram // open addressing; the size is a power of two
	order int
	round int32
}

type gram struct {
	hash    uint64
	count   int32 // in the hypothesis
	seen    int32 // in the reference of this round
	round   int32
	matched int32 // the most that any reference has matched
}

func (g *ngrams) index(symbols []uint64, order int) {
	size := 2 << bits.Len(uint(len(symbols)*order))
	if size > cap(g.table) {
		g.table = make([]gram, size)
	}
	g.table, g.order = g.table[:size], order
	clear(g.table)
	for start := range symbols {
		var hash uint64
		for _, symbol := range symbols[start:min(start+order, len(symbols))] {
			hash = extend(hash, symbol)
			entry := g.find(hash)
			entry.hash = hash
			entry.count++
		}
	}
}

// find returns the n-gram's entry, or the empty one where it would go.
func (g *ngrams) find(hash uint64) *gram {
	mask := uint64(len(g.table) - 1)
	for i := hash; ; i++ {
		if entry := &g.table[i&mask]; entry.count == 0 || entry.hash == hash {
			return entry
		}
	}
}

// match counts, by order, the hypothesis's n-grams that a reference has, and those of them that no earlier
// reference had.
func (g *ngrams) match(reference []uint64) (matches, fresh [maxOrder]int) {
	g.round++
	for start := range reference {
		var hash uint64
		for n, symbol := range reference[start:min(start+g.order, len(reference))] {
			hash = extend(hash, symbol)
			entry := g.find(hash)
			if entry.count == 0 {
				break // nor can any longer n-gram from here match
			}
			if entry.round != g.round {
				entry.round, entry.seen = g.round, 0
			}
			if entry.seen++; entry.seen <= entry.count {
				matches[n]++
				if entry.seen > entry.matched {
					entry.matched++
					fresh[n]++
				}
			}
		}
	}
	return matches, fresh
}
