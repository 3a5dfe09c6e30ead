package agent

import (
	"slices"
	"strings"

	"restyle/pkg/document"
	"restyle/pkg/protect"
	"restyle/pkg/text"
)

// passage is a block of a text, and the pieces of its prose.
type passage struct {
	document.Layout
	pieces []*piece
}

// passages takes a text apart, as far as the agent's unit goes.
func (r *Rewriter) passages(whole string, guard *protect.Guard, options Options) (passages []passage) {
	blocks := []document.Block{{Lines: []string{whole}}}
	if strings.Contains(whole, "\n") && (r.bySentence || !r.experience.Multiline || options.KeepLines) {
		blocks = document.Blocks(strings.SplitSeq(whole, "\n"), options.Wrapped)
	}
	for _, block := range blocks {
		p := passage{Layout: block.Layout()}
		masked, hidden := guard.Mask(p.Prose)
		units := []string{masked}
		if r.bySentence {
			units = text.Segments(masked)
		}
		for _, unit := range units {
			p.pieces = append(p.pieces, split(unit, r.lengths.LongestSource)...)
		}
		terms := guard.Terms(masked)
		for _, piece := range p.pieces {
			if terms != nil {
				piece.pinned, terms = protect.Pinned(piece.source, terms), terms[len(text.Detokenize(piece.source))+len(piece.after):]
			}
			piece.guard, piece.original, piece.hidden = guard, piece.source, hidden
			_, hidden = protect.Unmask(piece.source, hidden)
			if piece.source = protect.Lift(piece.source); r.writer.Copies() {
				piece.foreign = r.experience.foreign(piece.source)
			} else {
				piece.foreign = !slices.ContainsFunc(piece.source, func(t text.Token) bool { return isWord(t.Text) })
			}
			if usual := r.experience.usual(piece.source); usual != nil {
				piece.source, piece.respelt = usual, true
			}
		}
		passages = append(passages, p)
	}
	return passages
}

// vet repairs the pieces' rewrites, and drops those that are past repair. The papers' models, which cannot copy, keep their
// loops: the input in their place would flatter their scores.
func (r *Rewriter) vet(pieces []*piece, options Options) {
	for _, p := range pieces {
		if p.guard != nil { // a piece that stands for no user's text has none
			r.vetPiece(p, options)
		}
	}
}

func (r *Rewriter) vetPiece(p *piece, options Options) {
	rewrites, outputs := p.rewrites, p.outputs
	p.rewrites, p.outputs = nil, nil
	for n, output := range outputs {
		output, ok := p.guard.Repair(p.source, protect.Restore(p.source, output, p.pinned))
		if !ok || len(output) == 0 || r.writer.Copies() && !r.experience.sensible(p.source, output) {
			continue
		}
		shown, _ := p.shown(output)
		if shown == nil {
			continue
		} else if rewrites[n].Text = strings.TrimSpace(text.Detokenize(shown)); options.Sample {
			p.rewrites, p.outputs = append(p.rewrites, rewrites[n]), append(p.outputs, output)
		} else {
			p.add(rewrites[n], output)
		}
	}
}

// shown is a piece's output as the user is to see it, or nil if its markup has no place there. from is as protect.Lower's.
func (p *piece) shown(output []text.Token) (shown []text.Token, from []int) {
	if p.respelt {
		output = recase(protect.Lift(p.original), output)
	}
	shown, from = protect.Lower(p.original, output)
	shown, _ = protect.Unmask(shown, p.hidden)
	return shown, from
}

// given is the piece as the user wrote it.
func (p *piece) given() []text.Token {
	tokens, _ := protect.Unmask(p.original, p.hidden)
	return tokens
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n\n", " ", "\n", " ")

// join puts a text together again. Its nth rewrite is made of each piece's nth, or else its last.
func join(passages []passage, keepLines bool) []Rewrite {
	most, pieces := 1, 0
	for _, passage := range passages {
		for _, p := range passage.pieces {
			most, pieces = max(most, len(p.rewrites)), pieces+1
		}
	}
	rewrites := make([]Rewrite, most)
	for n := range rewrites {
		blocks, before := make([]string, len(passages)), []string{}
		for i, passage := range passages {
			var prose strings.Builder
			before = append(before, passage.Lead())
			for _, p := range passage.pieces {
				rewrite := p.rewrites[min(n, len(p.rewrites)-1)]
				if first := slices.IndexFunc(rewrite.Words, func(w Word) bool { return w.Change != Removed }); first >= 0 {
					rewrite.Words[first].Before = strings.Join(before, "")
				}
				prose.WriteString(rewrite.Text + p.after)
				before, rewrites[n].Words = append(before[:0], p.after), append(rewrites[n].Words, rewrite.Words...)
				rewrites[n].Score += rewrite.Score / float64(pieces)
			}
			if blocks[i] = prose.String(); keepLines || len(passages) > 1 {
				blocks[i] = lineBreaks.Replace(blocks[i])
			}
			blocks[i], before = passage.With(blocks[i]), append(before, "\n")
		}
		if rewrites[n].Text = strings.Join(blocks, "\n"); len(blocks) == 1 && strings.TrimSpace(blocks[0]) == "" {
			rewrites[n].Text = ""
		}
	}
	return rewrites
}
