package ngram

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"restyle/pkg/text"
)

// Table is a Model as it is stored: a hash table of log-probabilities, ready as soon as it is read.
// A cell is 24 bits of its key's hash, and a value in tenths of a nat. Empty cells are zero.
type Table []byte

const (
	cellBytes = 4
	valueStep = -0.1
	// A key is a history and a word, whose value is the word's log-probability, or else a history and one of these.
	backOff = 1 // the log-weight of the next shorter history, for a word that never followed this one
	unseen  = 2 // with no history, the log-probability of a word that was never seen
)

func hashOf(token text.Token) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(token.Text)) // a hash takes any bytes
	return mix(hash.Sum64(), uint64(token.Join))
}

// mix extends a hash. The constants are SplitMix64's.
func mix(hash, next uint64) uint64 {
	hash = (hash+0x9e3779b97f4a7c15)*0xbf58476d1ce4e5b9 ^ next
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return hash ^ hash>>31
}

// Table packs the model.
func (m *Model) Table() Table {
	words := make([]uint64, m.words.Len())
	for id, token := range m.words.Entries() {
		words[id] = hashOf(token)
	}
	values := map[uint64]float64{}
	for n, l := range m.levels {
		historyOf := func(g gram) (hash uint64) {
			for _, word := range g[1 : n+1] {
				hash = mix(hash, words[word])
			}
			return hash
		}
		for g := range l.counts {
			values[mix(historyOf(g), words[g[0]])] = m.logProbability(g, n+1)
		}
		for g, f := range l.histories {
			values[mix(historyOf(g), backOff)] = math.Log(l.discount * float64(f.kinds) / float64(f.total))
		}
	}
	values[mix(0, unseen)] = m.logProbability(gram{}, 1)
	t := make(Table, cellBytes*(1+len(values)*3/2))
	for _, key := range slices.Sorted(maps.Keys(values)) { // so that the bytes are the same each time
		if cell, found := t.find(key); !found {
			binary.LittleEndian.PutUint32(cell, mark(key)|uint32(min(math.Round(values[key]/valueStep), math.MaxUint8)))
		}
	}
	return t
}

func mark(key uint64) uint32 { return max(uint32(key)&^math.MaxUint8, math.MaxUint8+1) }

// find gives the key's cell, or else the empty one in which it belongs.
func (t Table) find(key uint64) (cell []byte, found bool) {
	cells := len(t) / cellBytes
	at := int(key >> 32 * uint64(cells) >> 32)
	for range cells {
		cell = t[at*cellBytes:][:cellBytes]
		if held := binary.LittleEndian.Uint32(cell); held == 0 || held&^math.MaxUint8 == mark(key) {
			return cell, held != 0
		}
		if at++; at == cells {
			at = 0
		}
	}
	return nil, false
}

func (t Table) value(history, word uint64) (value float64, found bool) {
	cell, found := t.find(mix(history, word))
	if !found {
		return 0, false
	}
	return valueStep * float64(cell[0]), true
}

// LogProbability is that of the sentence and its End, to within the rounding of each word's.
func (t Table) LogProbability(sentence []text.Token) (total float64) {
	words := slices.Repeat([]uint64{hashOf(text.Start)}, MaxOrder-1)
	for _, token := range append(slices.Clip(sentence), text.End) {
		var histories [MaxOrder]uint64 // by length
		for n := 1; n < MaxOrder; n++ {
			histories[n] = mix(histories[n-1], words[len(words)-n])
		}
		words = append(words, hashOf(token))
		total += t.logProbability(histories, words[len(words)-1])
	}
	return total
}

func (t Table) logProbability(histories [MaxOrder]uint64, word uint64) (total float64) {
	for n, history := range slices.Backward(histories[:]) {
		if value, found := t.value(history, word); found {
			return total + value
		}
		if n > 0 {
			weight, _ := t.value(history, backOff) // none for a history that was never seen
			total += weight
		}
	}
	value, _ := t.value(0, unseen)
	return total + value
}
