package editor

import (
	"cmp"
	"math"
	"slices"

	"restyle/pkg/critic"
	"restyle/pkg/ngram"
	"restyle/pkg/text"
)

// Rewrite puts a sentence of a style into the other. It keeps any word that the editor has not seen.
func (e *Editor) Rewrite(sentence []text.Token, style int) []text.Token {
	numbers := make([]int32, len(sentence))
	for i, word := range text.Folded(sentence) {
		numbers[i] = int32(e.words.ID(word))
	}
	best, bestScore := sentence, math.Inf(-1)
	for _, p := range e.search(numbers, style) {
		rewrite := e.spell(p, sentence, style)
		if score := p.score + math.Log(critic.Sigmoid(e.critic.Margin(text.Folded(rewrite), 1-style))); score > bestScore {
			best, bestScore = rewrite, score
		}
	}
	return best
}

// path is a rewrite of the start of a sentence.
type path struct {
	before  *path
	rule    *rule // nil if the last word was kept
	history ngram.History
	score   float64
}

// search finds the likeliest rewrites of a sentence of a style, best first.
func (e *Editor) search(sentence []int32, style int) []*path {
	// A language model prefers fewer words, and would drop a "not" rather than respell it.
	const beam, widestGap, lengthCost = 12, 7, 0.5
	model, numbers := e.critic.Models[1-style], e.numbers[1-style]
	paths := make([][]*path, len(sentence)+2) // by how much of the sentence, and its end, they have read
	paths[0] = []*path{{history: model.Start()}}
	extend := func(start, end int, r *rule, words []int32, score float64) {
		for _, p := range paths[start] {
			next := &path{p, r, p.history, p.score + score}
			for _, word := range words {
				var logProbability float64
				next.history, logProbability = model.Read(next.history, numbers[word])
				next.score += logProbability
			}
			paths[end] = append(paths[end], next)
		}
	}
	for start := 0; ; start++ {
		slices.SortStableFunc(paths[start], func(a, b *path) int { return cmp.Compare(b.score, a.score) })
		least := paths[start][0].score - widestGap
		paths[start] = slices.DeleteFunc(paths[start][:min(beam, len(paths[start]))], func(p *path) bool { return p.score < least })
		if start > len(sentence) {
			return paths[start]
		} else if start == len(sentence) {
			extend(start, start+1, nil, []int32{edge}, 0)
			continue
		}
		extend(start, start+1, nil, sentence[start:start+1], min(0, e.leaning(phrase{sentence[start]}, style)))
		for end := start + 1; end <= min(start+longestPhrase, len(sentence)) && sentence[end-1] != edge; end++ {
			for _, r := range e.rules[style][newPhrase(sentence[start:end])] {
				extend(start, end, r, r.sides[1-style].words(), r.channel[style]-lengthCost*r.lengthGap())
			}
		}
	}
}

// commonestSpellings gives each key its usual case and spacing inside a sentence.
func commonestSpellings(sentences text.Styles) map[string]text.Token {
	var counts text.Counter[text.Token]
	for _, sentence := range slices.Concat(sentences[:]...) {
		counts.Add(sentence[1:]...)
	}
	spellings := map[string]text.Token{}
	for _, token := range slices.Backward(counts.Commonest(math.MaxInt, func(text.Token) bool { return true })) {
		spellings[token.Key()] = token
	}
	return spellings
}

// spell writes out a finished path through a sentence. Kept words keep their spelling, and a first word its capital.
func (e *Editor) spell(p *path, sentence []text.Token, style int) (rewrite []text.Token) {
	rest := sentence
	for p = p.before; p.before != nil; p = p.before { // from the end, whose own step writes nothing
		if p.rule == nil {
			rewrite, rest = append(rewrite, rest[len(rest)-1]), rest[:len(rest)-1]
			continue
		}
		rest = rest[:len(rest)-len(p.rule.sides[style].words())]
		for _, number := range slices.Backward(p.rule.sides[1-style].words()) {
			word := e.words.Entries()[number]
			if spelt, found := e.spellings[word.Text]; found {
				word = spelt
			}
			rewrite = append(rewrite, word)
		}
	}
	slices.Reverse(rewrite)
	if sentence[0].Case() == text.Title && rewrite[0].Case() == text.Lower {
		rewrite[0] = rewrite[0].In(text.Title)
	}
	return rewrite
}
