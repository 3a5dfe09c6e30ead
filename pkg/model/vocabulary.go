package model

import (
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
		for _, token := range sentence {
			counts.Add(token)
		}
	}
	return NewTokenVocabulary(&counts, 2, limit)
}
