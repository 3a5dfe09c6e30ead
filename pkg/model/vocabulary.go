package model

import (
	"math"
	"slices"
	"strings"

	"restyle/pkg/text"
)

// NewTokenVocabulary numbers the tokens that the search reserves, then the commonest of those counted at least
// minCount times. It leaves out line breaks, so that no model can add one.
func NewTokenVocabulary(counts *text.Counter[text.Token], minCount, limit int) *text.Vocabulary[text.Token] {
	common := counts.Commonest(limit, func(token text.Token) bool {
		return counts.Count(token) >= minCount && !strings.ContainsAny(token.Text, "\n\r\v\f\u0085\u2028\u2029")
	})
	return text.NewVocabulary(append([]text.Token{text.Unknown, text.Start, text.End}, common...)...)
}

// TokenNames names a vocabulary's rows.
func TokenNames(vocabulary *text.Vocabulary[text.Token]) []string {
	names := make([]string, vocabulary.Len())
	for id, token := range vocabulary.Entries() {
		name, _ := token.MarshalText()
		names[id] = string(name)
	}
	return names
}

// RecurringTokens is the vocabulary of a small network, which learns Unknown from the tokens that occur once.
func RecurringTokens(sentences [][]text.Token) *text.Vocabulary[text.Token] {
	const limit = 30_000
	var counts text.Counter[text.Token]
	for _, sentence := range sentences {
		counts.Add(sentence...)
	}
	return NewTokenVocabulary(&counts, 2, limit)
}

// Respelled lists the keys of those tokens of a class that targets nearly always replace, as a style that spells
// numbers out does. A few pairs that happen to change one are no ground to change it again.
func Respelled(pairs []Pair, class func(text.Token) bool) []string {
	const leastPairs, leastShare = 5, 0.8
	var held, dropped text.Counter[string]
	for _, pair := range pairs {
		holds := func(side []text.Token, key string) bool {
			return slices.ContainsFunc(side, func(token text.Token) bool { return token.Key() == key })
		}
		for i, token := range pair.Source {
			if !class(token) || holds(pair.Source[:i], token.Key()) {
				continue
			}
			if held.Add(token.Key()); !holds(pair.Target, token.Key()) {
				dropped.Add(token.Key())
			}
		}
	}
	return dropped.Commonest(math.MaxInt, func(key string) bool {
		return dropped.Count(key) >= leastPairs && float64(dropped.Count(key)) >= leastShare*float64(held.Count(key))
	})
}

// PlainLexicons is for sentences that have no words of their own, since the model cannot copy.
func PlainLexicons(v *text.Vocabulary[text.Token], sentences int) []text.Lexicon {
	lexicons := make([]text.Lexicon, sentences)
	for i := range lexicons {
		lexicons[i] = text.NewLexicon(v)
	}
	return lexicons
}
