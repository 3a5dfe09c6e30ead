package agent

import (
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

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
	Before string `json:"before"` // white space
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
	var rewrites []*Rewrite
	for _, p := range pieces {
		for n, output := range p.outputs {
			pairs = append(pairs, model.Pair{Input: r.input(direction, p.source), Target: output})
			rewrites = append(rewrites, &p.rewrites[n])
		}
	}
	var shares [][]Shares
	if mixture, mixed := r.writer.(Mixture); mixed && len(pairs) > 0 {
		shares = mixture.Shares(pairs, options.DeletionPenalty)
	}
	for i, pair := range pairs {
		rewrites[i].Words = wordDiff(pair.Source, pair.Target, func(word *Word, position int) {
			if word.Agent = direction.String(); shares != nil {
				word.Shares = shares[i][position]
				word.Agent = word.Shares.greatest()
			}
		})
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
	for _, edit := range lcs.DiffLines(texts(source), texts(output)) {
		writeUpTo(edit.ReplStart, Kept)
		for position := edit.Start; position < edit.End; position++ {
			words = append(words, wordAt(source, position, Removed))
		}
		writeUpTo(edit.ReplEnd, Added)
	}
	writeUpTo(len(output), Kept)
	return words
}

func texts(tokens []text.Token) []string {
	all := make([]string, len(tokens))
	for i, token := range tokens {
		all[i] = token.Text
	}
	return all
}
