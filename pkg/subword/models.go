package subword

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

var errVocabulary = errors.New("its vocabulary is damaged")

// readUnigram makes encodeWord find the likeliest pieces, by Viterbi's algorithm.
func (t *Tokenizer) readUnigram(m modelPart) error {
	const unknownPenalty = 10
	var entries [][2]any
	if err := json.Unmarshal(m.Vocab, &entries); err != nil {
		return errVocabulary
	}
	t.ids = make(map[string]int, len(entries))
	scores, longest, unknown := make([]float64, len(entries)), 0, *m.UnknownID
	for id, entry := range entries {
		piece, isPiece := entry[0].(string)
		score, isScore := entry[1].(float64)
		if !isPiece || !isScore {
			return errVocabulary
		}
		t.Pieces, t.ids[piece], scores[id], longest = append(t.Pieces, piece), id, score, max(longest, len(piece))
	}
	if unknown < 0 || unknown >= len(scores) {
		return errVocabulary
	}
	for _, token := range t.added {
		delete(t.ids, token.Content)
	}
	scores[unknown] = slices.Min(scores) - unknownPenalty
	t.encodeWord = func(ids []int, word string) []int {
		type step struct {
			start, id int
			score     float64
		}
		best := slices.Repeat([]step{{score: math.Inf(-1)}}, len(word)+1) // by the bytes that it covers
		best[0].score = 0
		for start, character := range word {
			first := start + utf8.RuneLen(character)
			for end := first; end <= min(len(word), max(first, start+longest)); end++ {
				id, known := t.ids[word[start:end]]
				if !known && end == first {
					id, known = unknown, true
				}
				if score := best[start].score + scores[id]; known && score > best[end].score {
					best[end] = step{start, id, score}
				}
			}
		}
		before := len(ids)
		for end := len(word); end > 0; end = best[end].start {
			if id := best[end].id; id != unknown || len(ids) == before || ids[len(ids)-1] != unknown {
				ids = append(ids, id)
			}
		}
		slices.Reverse(ids[before:])
		return ids
	}
	return nil
}

func (t *Tokenizer) readNumbered(vocabulary json.RawMessage) error {
	if err := json.Unmarshal(vocabulary, &t.ids); err != nil {
		return errVocabulary
	}
	t.Pieces = make([]string, len(t.ids))
	for piece, id := range t.ids {
		if id < 0 || id >= len(t.Pieces) {
			return errVocabulary
		}
		t.Pieces[id] = piece
	}
	return nil
}

// readWordPieces makes encodeWord take the longest piece, again and again.
func (t *Tokenizer) readWordPieces(m modelPart) error {
	t.encodeWord = func(ids []int, word string) []int {
		before := len(ids)
		for prefix := ""; word != ""; prefix = m.Continuing {
			end := len(word)
			if utf8.RuneCountInString(word) > m.LongestWord {
				end = 0
			}
			for ; end > 0; end-- {
				if id, known := t.ids[prefix+word[:end]]; known {
					ids, word = append(ids, id), word[end:]
					break
				}
			}
			if end == 0 {
				return append(ids[:before], t.ids[m.Unknown])
			}
		}
		return ids
	}
	return t.readNumbered(m.Vocab)
}

// readBytePairs makes encodeWord merge the earliest-learnt pair, again and again.
func (t *Tokenizer) readBytePairs(m modelPart) error {
	const longestWord = 1024 // merging is quadratic, so a longer word is cut first
	var merges []any
	if err := json.Unmarshal(m.Merges, &merges); err != nil {
		return errVocabulary
	}
	ranks := make(map[[2]string]int, len(merges))
	for rank, merge := range merges {
		var pair [2]string
		if both, isList := merge.([]any); isList && len(both) == 2 {
			pair[0], _ = both[0].(string)
			pair[1], _ = both[1].(string)
		} else if spaced, isString := merge.(string); isString {
			pair[0], pair[1], _ = strings.Cut(spaced, " ")
		}
		ranks[pair] = rank
	}
	t.encodeWord = func(ids []int, word string) []int {
		for parts := range slices.Chunk(strings.Split(word, ""), longestWord) {
			for {
				at, least := -1, len(merges)
				for i := range len(parts) - 1 {
					if rank, known := ranks[[2]string(parts[i:])]; known && rank < least {
						at, least = i, rank
					}
				}
				if at < 0 {
					break
				}
				parts = slices.Replace(parts, at, at+2, parts[at]+parts[at+1])
			}
			for _, piece := range parts {
				ids = append(ids, t.ids[piece])
			}
		}
		return ids
	}
	return t.readNumbered(m.Vocab)
}
