package text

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
