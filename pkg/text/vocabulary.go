package text

import (
	"encoding/json"
)

// Vocabulary numbers words, tokens or styles from zero. By convention number 0 stands for all that it lacks.
type Vocabulary[T comparable] struct {
	entries []T
	ids     map[T]int
}

// NewVocabulary numbers the entries in order, each once.
func NewVocabulary[T comparable](entries ...T) *Vocabulary[T] {
	v := &Vocabulary[T]{ids: make(map[T]int, len(entries))}
	for _, entry := range entries {
		v.Add(entry)
	}
	return v
}

// Add returns the entry's number, giving it the next one if it is new.
func (v *Vocabulary[T]) Add(entry T) int {
	id, known := v.ids[entry]
	if !known {
		id = len(v.entries)
		v.ids[entry], v.entries = id, append(v.entries, entry)
	}
	return id
}

// Find returns the entry's number, if it has one.
func (v *Vocabulary[T]) Find(entry T) (id int, known bool) {
	id, known = v.ids[entry]
	return id, known
}

// ID is the entry's number, or 0.
func (v *Vocabulary[T]) ID(entry T) int { return v.ids[entry] }

// Entries lists the entries by number. The caller must not change it.
func (v *Vocabulary[T]) Entries() []T { return v.entries }

// Len counts the entries.
func (v *Vocabulary[T]) Len() int { return len(v.entries) }

// MarshalJSON writes the entries as a list.
func (v *Vocabulary[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(append([]T{}, v.entries...))
}

// UnmarshalJSON reads a list of entries.
func (v *Vocabulary[T]) UnmarshalJSON(data []byte) error {
	var entries []T
	err := json.Unmarshal(data, &entries)
	*v = *NewVocabulary(entries...)
	return err
}
