package text

import (
	"cmp"
	"encoding/json"
	"slices"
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

// Counter counts occurrences. The zero value is ready to use.
type Counter[T comparable] struct {
	counts map[T]int
	order  []T
}

// Add counts one occurrence.
func (c *Counter[T]) Add(entry T) {
	if c.counts == nil {
		c.counts = map[T]int{}
	}
	if c.counts[entry]++; c.counts[entry] == 1 {
		c.order = append(c.order, entry)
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

// Lexicon numbers what a model can write for one sentence: its vocabulary, then the sentence's own words.
type Lexicon struct {
	Shared *Vocabulary[Token]
	Own    *Vocabulary[Token]
}

// NewLexicon starts a lexicon with no words of its own.
func NewLexicon(shared *Vocabulary[Token]) Lexicon { return Lexicon{shared, NewVocabulary[Token]()} }

// Add returns the token's number, making it one of the sentence's own words if it is new.
func (l Lexicon) Add(token Token) int {
	if id, known := l.Shared.Find(token); known {
		return id
	}
	return l.Shared.Len() + l.Own.Add(token)
}

// Find returns the token's number, if it has one.
func (l Lexicon) Find(token Token) (id int, known bool) {
	if id, known := l.Own.Find(token); known {
		return l.Shared.Len() + id, true
	}
	return l.Shared.Find(token)
}

// Token is the token with a number. Another sentence's larger numbers give Unknown.
func (l Lexicon) Token(id int) Token {
	switch own := id - l.Shared.Len(); {
	case own < 0:
		return l.Shared.entries[id]
	case own < l.Own.Len():
		return l.Own.entries[own]
	default:
		return Unknown
	}
}

// Numbers is the numbers of those tokens, with 0 for any that it lacks.
func (l Lexicon) Numbers(tokens []Token) []int {
	ids := make([]int, len(tokens))
	for i, token := range tokens {
		ids[i], _ = l.Find(token)
	}
	return ids
}

// Tokens is the tokens with those numbers.
func (l Lexicon) Tokens(ids []int) []Token {
	tokens := make([]Token, len(ids))
	for i, id := range ids {
		tokens[i] = l.Token(id)
	}
	return tokens
}
