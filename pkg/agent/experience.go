package agent

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"restyle/pkg/model"
	"restyle/pkg/text"
)

// experience is what an agent's training sources were like, which says what other text it can be trusted with.
type experience struct {
	Familiar  []string `json:"familiar,omitempty"` // their commonest words
	Casing    casing   `json:"casing,omitempty"`
	Multiline bool     `json:"multiline,omitempty"` // many held line breaks

	ranks func() map[string]int
}

func experienceOf(pairs []model.Pair) (e experience) {
	const mostFamiliar, mostRead = 10_000, 50_000
	var words text.Counter[string]
	var read, capitalised, shouted, multiline int
	for i := 0; i < len(pairs); i += 1 + len(pairs)/mostRead {
		line := text.Detokenize(pairs[i].Source)
		for _, token := range pairs[i].Source {
			words.Add(token.Key())
		}
		count := func(counter *int, holds bool) {
			if holds {
				*counter++
			}
		}
		read++
		count(&capitalised, strings.ContainsFunc(line, unicode.IsUpper))
		count(&shouted, shouts(line))
		count(&multiline, strings.Contains(line, "\n"))
	}
	e = experience{Familiar: words.Commonest(mostFamiliar, isWord), Casing: mixedCase, Multiline: 10*multiline > read}
	if 100*capitalised < read {
		e.Casing = noCapitals
	} else if 10*shouted > read {
		e.Casing = shouting
	}
	return e
}

func (e experience) ready() experience {
	e.ranks = sync.OnceValue(func() map[string]int {
		ranks := make(map[string]int, len(e.Familiar))
		for rank, word := range e.Familiar {
			ranks[word] = rank
		}
		return ranks
	})
	return e
}

func isWord(token string) bool { return strings.ContainsFunc(token, unicode.IsLetter) }

// strange lists a source's words that training lacked, and counts all its words. Languages share short words by chance,
// so rank is the best place, in the order of frequency, of a longer one that it knows.
func (e experience) strange(source []text.Token) (unknown []string, words, rank int) {
	const longestShared = 3
	rank = math.MaxInt
	for _, token := range source {
		if !isWord(token.Text) {
			continue
		}
		own, known := e.ranks()[token.Key()]
		if words++; !known && e.Familiar != nil {
			unknown = append(unknown, token.Key())
		} else if utf8.RuneCountInString(token.Text) > longestShared {
			rank = min(rank, own)
		}
	}
	return unknown, words, rank
}

// foreign holds for a source with no words, or in what seems another language.
func (e experience) foreign(source []text.Token) bool {
	const common = 300
	unknown, words, rank := e.strange(source)
	return len(unknown) == words || words > 3 && (2*len(unknown) >= words && rank == math.MaxInt || 4*len(unknown) >= 3*words && rank > common)
}

// sensible refuses a rewrite that has no words, that loops, or that replaces most of a source which is mostly strange.
func (e experience) sensible(source, output []text.Token) bool {
	const loop = 3
	if !slices.ContainsFunc(output, func(t text.Token) bool { return isWord(t.Text) }) {
		return false
	} else if repeats := mostRepeats(output); repeats >= loop && repeats > mostRepeats(source) {
		return false
	}
	unknown, words, _ := e.strange(source)
	if 2*len(unknown) <= words {
		return true
	}
	lost := slices.DeleteFunc(slices.Clone(unknown), func(word string) bool {
		return slices.ContainsFunc(output, func(t text.Token) bool { return t.Key() == word })
	})
	return 2*len(lost) <= len(unknown)+1
}

// mostRepeats is the most times in a row that a word or a short phrase comes.
func mostRepeats(tokens []text.Token) int {
	const longestPhrase = 8
	most := 1
	for length := 1; length <= longestPhrase; length++ {
		run, hasWord := 0, false
		for at := length; at < len(tokens); at++ {
			if tokens[at].Text != tokens[at-length].Text {
				run, hasWord = 0, false
			} else if run, hasWord = run+1, hasWord || isWord(tokens[at].Text); hasWord {
				most = max(most, 1+run/length)
			}
		}
	}
	return most
}
