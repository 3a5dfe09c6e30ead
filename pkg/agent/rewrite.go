package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"restyle/libtorch"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Rewriter turns lines of text into their rewrites, with one model or a mixture.
type Rewriter struct {
	writer  model.Writer
	lengths limits
	slotted bool
	guide   *guide // nil for most
}

// Guided reports whether Options.Strength has any effect.
func (r *Rewriter) Guided() bool { return r.guide != nil }

// input is a source as the model is to read it.
func (r *Rewriter) input(direction corpus.Direction, source []text.Token) model.Input {
	if r.slotted {
		direction = model.Slotted(direction)
	}
	return model.Input{Direction: direction, Source: source}
}

func (r *Rewriter) worker() *libtorch.Worker { return r.writer.Params().Worker() }

// Rewrite is one output for a line.
type Rewrite struct {
	Text  string  `json:"text"`
	Score float64 `json:"score"`           // the search's; 0 for text that was left as it was
	Words []Word  `json:"words,omitempty"` // if Options.Explain is set
}

// Best takes each line's first rewrite.
func Best(rewrites [][]Rewrite) []string {
	lines := make([]string, len(rewrites))
	for i, candidates := range rewrites {
		lines[i] = candidates[0].Text
	}
	return lines
}

// piece is what the model rewrites at once: a line, or part of one that is longer than any it trained on.
type piece struct {
	source   []text.Token
	after    string // the white space that follows it
	unseen   kept
	rewrites []Rewrite
	outputs  [][]text.Token // of the rewrites that a model wrote
}

// Rewrite gives each line from one to NBest rewrites, best first. White space around a line is kept,
// and a blank line gives an empty one.
func (r *Rewriter) Rewrite(ctx context.Context, direction corpus.Direction, lines []string, options Options) ([][]Rewrite, error) {
	defer r.writer.Params().Freeze()()
	pieces := make([][]*piece, len(lines))
	for i, line := range lines {
		pieces[i] = split(strings.TrimLeftFunc(line, unicode.IsSpace), r.lengths.LongestSource)
	}
	all := slices.Concat(pieces...)
	slices.SortStableFunc(all, func(a, b *piece) int { return cmp.Compare(len(b.source), len(a.source)) })
	if options.KeepUnseen {
		for _, p := range all {
			p.unseen = newKept(p.source, r.writer.MustCopy)
		}
	}
	pending := slices.Clone(all)
	for _, constrained := range []bool{false, true} {
		for rest := pending; len(rest) > 0; {
			if err := context.Cause(ctx); err != nil {
				return nil, err
			}
			size := min(len(rest), r.batchSize(len(rest[0].source), options))
			r.worker().Scope(func() {
				if r.decode(direction, rest[:size], options, constrained); options.Explain {
					r.explain(direction, rest[:size], options)
				}
			})
			rest = rest[size:]
		}
		// With no word to keep, a constrained search would only repeat the first.
		pending = slices.DeleteFunc(pending, func(p *piece) bool { return len(p.rewrites) > 0 || len(p.unseen.positions) == 0 })
	}
	for _, p := range all {
		if len(p.rewrites) == 0 { // nothing acceptable was found, and the input is better than a loop or a loss
			p.rewrites = []Rewrite{{Text: text.Detokenize(p.source)}}
			if options.Explain {
				p.rewrites[0].Words = wordDiff(p.source, p.source, nil)
			}
		}
	}
	rewrites := make([][]Rewrite, len(lines))
	for i, line := range lines {
		rewrites[i] = join(strings.TrimSuffix(line, strings.TrimLeftFunc(line, unicode.IsSpace)), pieces[i])
	}
	return rewrites, nil
}

// batchSize keeps a CPU's batch within its caches, and gives a GPU enough to do.
func (r *Rewriter) batchSize(length int, options Options) int {
	rows, tokens := 256, 16_000
	if r.worker().Device().IsCUDA() {
		rows, tokens = 2048, 128_000
	}
	return cmp.Or(options.Batch, max(1, min(rows/max(1, options.Beam, options.NBest), tokens/length)))
}

// decode gives each piece its acceptable rewrites. A constrained search may not pass an unseen word by.
func (r *Rewriter) decode(direction corpus.Direction, pieces []*piece, options Options, constrained bool) {
	inputs, requests := make([]model.Input, len(pieces)), make([]search.Request, len(pieces))
	for i, p := range pieces {
		inputs[i] = r.input(direction, p.source)
	}
	state, lexicons := r.writer.Start(inputs, options.DeletionPenalty)
	guided, wanted := r.Guided() && options.Strength > 0, max(1, options.NBest)
	reranked := guided && !options.Sample && options.Beam > 1
	if reranked {
		options.NBest = max(options.NBest, 2*options.Beam)
	}
	for i, p := range pieces {
		requests[i] = search.Request{Limit: r.lengths.limit(len(p.source)), Seed: text.Seed(options.Seed, text.Detokenize(p.source))}
		if guided {
			requests[i].Bias = r.guide.bias(inputs[i], lexicons[i], options.Strength)
		}
		if constrained {
			requests[i].Banned = func(prefix []int) []int { return p.unseen.banned(lexicons[i], prefix) }
		}
	}
	for i, hypotheses := range search.Run(r.worker(), state, requests, options.Options) {
		for _, h := range hypotheses {
			output := lexicons[i].Tokens(h.Tokens)
			line := strings.TrimSpace(text.Detokenize(output))
			if (h.Ended || !r.writer.Copies()) && line != "" && pieces[i].unseen.firstMissing(output) < 0 {
				pieces[i].rewrites = append(pieces[i].rewrites, Rewrite{Text: line, Score: h.Score})
				pieces[i].outputs = append(pieces[i].outputs, output)
			}
		}
	}
	if reranked {
		r.guide.rerank(inputs, pieces, options.Strength, wanted)
	}
}

// split cuts a line into pieces of at most limit tokens, at the end of a sentence or clause where it can.
func split(line string, limit int) (pieces []*piece) {
	isSpace := func(token text.Token) bool { return strings.TrimSpace(token.Text) == "" }
	for rest := text.Tokenize(line); len(rest) > 0; {
		end := len(rest)
		if end > limit {
			end = bestCut(rest, limit)
		}
		p := &piece{source: rest[:end]}
		switch rest = rest[end:]; {
		case isSpace(p.source[end-1]):
			p.source, p.after = p.source[:end-1], p.source[end-1].Text
		case len(rest) > 0 && isSpace(rest[0]):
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

// join puts a line together again. Its nth rewrite is made of each piece's nth, or else its last.
func join(indent string, pieces []*piece) []Rewrite {
	if len(pieces) == 0 {
		return []Rewrite{{}}
	}
	most := slices.MaxFunc(pieces, func(a, b *piece) int { return len(a.rewrites) - len(b.rewrites) })
	rewrites := make([]Rewrite, len(most.rewrites))
	for n := range rewrites {
		parts := []string{indent}
		for _, p := range pieces {
			rewrite := p.rewrites[min(n, len(p.rewrites)-1)]
			if first := slices.IndexFunc(rewrite.Words, func(w Word) bool { return w.Change != Removed }); first >= 0 {
				rewrite.Words[first].Before = parts[len(parts)-1]
			}
			parts, rewrites[n].Words = append(parts, rewrite.Text, p.after), append(rewrites[n].Words, rewrite.Words...)
			rewrites[n].Score += rewrite.Score / float64(len(pieces))
		}
		rewrites[n].Text = strings.Join(parts, "")
	}
	return rewrites
}
