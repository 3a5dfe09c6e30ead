package agent

import (
	"maps"
	"slices"

	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/text"
)

// Change is what became of a word.
type Change string

// The changes. The words that are not Removed, each after its Before, spell the rewrite.
const (
	Kept    Change = "kept"
	Added   Change = "added"
	Removed Change = "removed"
)

// Word is one token of the diff from a line to its rewrite.
type Word struct {
	Before string `json:"before"` // white space, and any markers that lead a line
	Text   string `json:"text"`
	Change Change `json:"change"`
	Agent  string `json:"agent,omitempty"`  // the one with the greatest share; none if no model wrote the word
	Shares Shares `json:"shares,omitempty"` // in a mixture
}

// Shares says how much of a word's probability each agent gave, by name.
type Shares map[string]float64

// Mixture is a Writer that is made of several agents.
type Mixture interface {
	// Shares has an entry for each token of each pair's target.
	Shares(pairs []model.Pair, deletionPenalty float64) [][]Shares
}

// explain gives the pieces' rewrites their words.
func (r *Rewriter) explain(direction corpus.Direction, pieces []*piece, options Options) {
	var pairs []model.Pair
	for _, p := range pieces {
		for _, output := range p.outputs {
			pairs = append(pairs, model.Pair{Input: r.input(direction, p.source), Target: output})
		}
	}
	var shares [][]Shares
	if mixture, mixed := r.writer.(Mixture); mixed && len(pairs) > 0 {
		shares = mixture.Shares(pairs, options.DeletionPenalty)
	}
	for _, p := range pieces {
		for n, output := range p.outputs {
			shown, from := p.shown(output)
			p.rewrites[n].Words = wordDiff(p.given(), shown, func(word *Word, position int) {
				if from[position] < 0 {
					return
				} else if word.Agent = direction.String(); len(shares) > 0 {
					word.Shares = shares[0][from[position]]
					word.Agent = word.Shares.greatest()
				}
			})
			shares = shares[min(1, len(shares)):]
		}
	}
}

func (s Shares) greatest() (agent string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if agent == "" || s[name] > s[agent] {
			agent = name
		}
	}
	return agent
}

// wordDiff aligns an output with its source. credit, if set, completes the word at a position of the output.
func wordDiff(source, output []text.Token, credit func(word *Word, position int)) (words []Word) {
	wordAt := func(tokens []text.Token, position int, change Change) Word {
		word := Word{Text: tokens[position].Text, Change: change}
		if position > 0 && text.Spaced(tokens[position-1], tokens[position]) {
			word.Before = " "
		}
		return word
	}
	written := 0
	writeUpTo := func(end int, change Change) {
		for ; written < end; written++ {
			if words = append(words, wordAt(output, written, change)); credit != nil {
				credit(&words[len(words)-1], written)
			}
		}
	}
	for _, edit := range text.Diff(source, output) {
		writeUpTo(edit.ReplStart, Kept)
		for position := edit.Start; position < edit.End; position++ {
			words = append(words, wordAt(source, position, Removed))
		}
		writeUpTo(edit.ReplEnd, Added)
	}
	writeUpTo(len(output), Kept)
	return words
}
