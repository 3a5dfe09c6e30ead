package text

import "math/rand/v2"

// Corrupt drops about that share of the tokens, but never all, and swaps about as many with the one before.
func Corrupt(tokens []Token, share float64, random *rand.Rand) []Token {
	kept := make([]Token, 0, len(tokens))
	for _, token := range tokens {
		if random.Float64() < share {
			continue
		}
		if kept = append(kept, token); len(kept) > 1 && random.Float64() < share {
			kept[len(kept)-2], kept[len(kept)-1] = token, kept[len(kept)-2]
		}
	}
	if len(kept) == 0 {
		return tokens
	}
	return kept
}
