package agent

import (
	"cmp"
	"slices"
	"strings"

	"restyle/pkg/list"
	"restyle/pkg/protect"
	"restyle/pkg/text"
)

// piece is what the model rewrites at once: a unit, or part of one that is longer than any it trained on.
type piece struct {
	guard    *protect.Guard
	original []text.Token // masked
	hidden   []string     // what its masks stand for, and then those of later pieces
	pinned   []bool       // for each token of its source, or nil: whether the user keeps it
	foreign  bool         // so that it is left as it is
	respelt  bool         // in its source
	source   []text.Token
	read     []text.Token // what the model reads for it
	spelt    []text.Token // that, in the tokens that the model writes
	after    string       // the white space that follows it
	unseen   kept
	rewrites []Rewrite
	outputs  [][]text.Token // of the rewrites that a model wrote
}

// add passes over a rewrite that the piece has, as one that is spelt in other pieces may be.
func (p *piece) add(rewrite Rewrite, output []text.Token) {
	if !slices.ContainsFunc(p.rewrites, func(known Rewrite) bool { return known.Text == rewrite.Text }) {
		p.rewrites, p.outputs = append(p.rewrites, rewrite), append(p.outputs, output)
	}
}

func (p *piece) keepBest(count int) {
	order := make([]int, len(p.rewrites))
	for n := range order {
		order[n] = n
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.rewrites[b].Score, p.rewrites[a].Score) })
	order = order[:min(count, len(order))]
	p.rewrites, p.outputs = list.Pick(p.rewrites, order), list.Pick(p.outputs, order)
}

// split cuts a line into pieces of at most limit tokens, at the end of a sentence or clause where it can.
func split(line string, limit int) (pieces []*piece) {
	for rest := text.Tokenize(line); len(rest) > 0; {
		end := len(rest)
		if end > limit {
			end = bestCut(rest, limit)
		}
		p := &piece{source: rest[:end]}
		switch rest = rest[end:]; {
		case p.source[end-1].IsSpace():
			p.source, p.after = p.source[:end-1], p.source[end-1].Text
		case len(rest) > 0 && rest[0].IsSpace():
			p.after, rest = rest[0].Text, rest[1:]
		case len(rest) > 0 && text.Spaced(p.source[end-1], rest[0]):
			p.after = " "
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func bestCut(tokens []text.Token, limit int) int {
	for _, marks := range []string{".!?。！？…।؟", ";:；：", ",，、"} {
		for end := limit; end > limit/8; end-- {
			closing := tokens[end].Join == text.JoinLeft // such as a quotation mark, which belongs to what came before
			if last := tokens[end-1].Text; !closing && len(last) <= len("。") && strings.ContainsAny(last, marks) {
				return end
			}
		}
	}
	return limit
}
