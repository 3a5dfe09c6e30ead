package copier

import (
	"slices"
	"unicode/utf8"

	"restyle/pkg/model"
	"restyle/pkg/text"
)

// sentence is a source, with its End, indexed by word.
type sentence struct {
	tokens []text.Token
	keys   *text.Vocabulary[string]
	words  []int   // each position's number in keys
	places [][]int // each key's positions
}

func newSentence(tokens []text.Token) *sentence {
	s := &sentence{tokens: model.Ended(tokens), keys: text.NewVocabulary[string]()}
	for position, token := range s.tokens {
		word := s.keys.Add(keyOf(token))
		if word == len(s.places) {
			s.places = append(s.places, nil)
		}
		s.words, s.places[word] = append(s.words, word), append(s.places[word], position)
	}
	return s
}

func (s *sentence) has(key string) bool {
	_, found := s.keys.Find(key)
	return found
}

// spelling is one way to copy: a position of the source, in a case.
type spelling struct {
	position int
	in       text.Case
}

// copiesOf lists the spellings that give the token.
func (s *sentence) copiesOf(token text.Token) (copies []spelling) {
	word, found := s.keys.Find(keyOf(token))
	if !found {
		return nil
	}
	for _, position := range s.places[word] {
		if s.tokens[position].In(token.Case()) == token {
			copies = append(copies, spelling{position, token.Case()})
		}
	}
	return copies
}

// cursor is how far through its source an output has got. It depends on the text alone, so training knows
// every position's cursor beforehand and runs the decoder over the whole target in one call.
type cursor struct {
	next   int    // the source position that a plain copy would take next
	stalls int    // tokens written since the cursor last moved
	used   []bool // source positions that the output has matched
	recent [2]int // the source's numbers for the last two tokens written, latest first
}

const notInSource = -1

func (s *sentence) start() cursor {
	return cursor{used: make([]bool, len(s.tokens)), recent: [2]int{notInSource, notInSource}}
}

// advance returns the cursor after a token is written: just past the likeliest place of that word in the
// source, if one is likely enough.
func (s *sentence) advance(c cursor, token text.Token) cursor {
	word, found := s.keys.Find(keyOf(token))
	if !found {
		return cursor{c.next, c.stalls + 1, c.used, [2]int{notInSource, c.recent[0]}}
	}
	places := s.places[word]
	best, moves := s.match(c, places)
	after := cursor{c.next, c.stalls + 1, slices.Clone(c.used), [2]int{word, c.recent[0]}}
	if moves {
		after.next, after.stalls = min(best+1, len(s.tokens)-1), 0
	}
	after.used[best] = after.used[best] || moves || len(places) == 1
	return after
}

// match picks the likeliest of a word's places, and says whether the cursor would go there.
func (s *sentence) match(c cursor, places []int) (best int, moves bool) {
	best = slices.MinFunc(places, func(a, b int) int { return s.jumpCost(c, a) - s.jumpCost(c, b) })
	isEnd := best == len(s.tokens)-1
	return best, isEnd || s.jumpCost(c, best) <= 2*(3+c.stalls) // each stall may have replaced a source word
}

// deletions counts, for each position, the source words that writing its word next would leave out with
// nothing in their place. The count is capped, so that a model which has learnt to drop a clause still can.
func (s *sentence) deletions(c cursor, counts []float32) {
	const most = 4
	for _, places := range s.places {
		if best, moves := s.match(c, places); moves {
			for _, position := range places {
				counts[position] = float32(min(max(best-c.next-c.stalls, 0), most))
			}
		}
	}
}

// jumpCost is how unlikely the output is to have just matched a position. Skipping one word costs 2.
func (s *sentence) jumpCost(c cursor, position int) int {
	cost := 2 * (position - c.next)
	if position < c.next {
		cost = 2 + 3*(c.next-position)
	}
	if c.used[position] {
		cost += 8
	} else if len(s.places[s.words[position]]) == 1 && utf8.RuneCountInString(s.tokens[position].Text) > 3 {
		cost -= 20 // a long word that occurs once is a landmark
	}
	if s.follows(c, position) {
		cost -= 10
		if position > 1 && s.words[position-2] == c.recent[1] {
			cost -= 8
		}
	}
	return cost
}

// follows reports whether the position comes after the word that was written last.
func (s *sentence) follows(c cursor, position int) bool {
	return position > 0 && s.words[position-1] == c.recent[0]
}

// A relation is how a source position stands to the cursor: its clipped offset, and two flags.
const (
	behind, ahead = 5, 9
	usedFlag      = 2
	followsFlag   = 1
	flags         = 4
	relations     = (behind + 1 + ahead) * flags
	maxStalls     = 5
)

// cursors describes a grid of cursors, [sentences, positions], to the decoder.
type cursors struct {
	sourceLength int
	next         []int // as rows of the flattened [sentences, source]
	stalls       []int
	relations    []int // [sentences, positions, source]
}

func newCursors(count, sourceLength int) cursors {
	return cursors{sourceLength, make([]int, count), make([]int, count), make([]int, count*sourceLength)}
}

func (g cursors) set(at, sentenceRow int, s *sentence, c cursor) {
	g.next[at], g.stalls[at] = sentenceRow*g.sourceLength+c.next, min(c.stalls, maxStalls)
	for position := range s.tokens {
		relation := (behind + min(max(position-c.next, -behind), ahead)) * flags
		if c.used[position] {
			relation += usedFlag
		}
		if s.follows(c, position) {
			relation += followsFlag
		}
		g.relations[at*g.sourceLength+position] = relation
	}
}

// relationPrior starts attention at the cursor, so that an untrained model already copies.
func relationPrior() []float32 {
	prior := make([]float32, relations)
	for relation := range prior {
		prior[relation] = map[int]float32{0: 3, 1: 1.5, 2: 1.5}[relation/flags-behind] - float32(relation&usedFlag) + float32(relation&followsFlag)
	}
	return prior
}
