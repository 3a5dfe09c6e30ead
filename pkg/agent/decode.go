package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// search gives each piece its acceptable rewrites, if it finds any.
func (r *Rewriter) search(ctx context.Context, direction corpus.Direction, pieces []*piece, options Options) (err error) {
	if r.filler != nil && options.Reranks() {
		return r.filler.search(ctx, r, direction, pieces, options)
	}
	read := make([][]text.Token, len(pieces))
	for i, p := range pieces {
		read[i] = p.source
	}
	if r.pivot != nil {
		if read, err = r.pivot.Translate(ctx, read); err != nil {
			return err
		}
	}
	for i, p := range pieces {
		p.read = read[i]
	}
	return r.find(ctx, direction, pieces, options)
}

// find is search for pieces whose reading is settled.
func (r *Rewriter) find(ctx context.Context, direction corpus.Direction, pieces []*piece, options Options) error {
	for _, p := range pieces {
		if p.spelt = r.spell(p.read); options.KeepUnseen {
			p.unseen = newKept(p.source, r.writer.MustCopy)
		}
	}
	pending := slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return r.speller != nil && len(p.spelt) > model.MostPieces })
	slices.SortStableFunc(pending, func(a, b *piece) int { return cmp.Compare(len(b.spelt), len(a.spelt)) })
	for _, constrained := range []bool{false, true} {
		for rest := pending; len(rest) > 0; {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			size := min(len(rest), max(1, r.batchSize(len(rest[0].spelt), options)>>r.halvings))
			if r.worker().Fits(size > 1, func() { r.decode(direction, rest[:size], options, constrained) }) {
				rest = rest[size:]
				continue
			}
			for _, p := range rest[:size] {
				p.rewrites, p.outputs = nil, nil
			}
			r.halvings++
		}
		// With no word to keep, a constrained search would only repeat the first.
		pending = slices.DeleteFunc(pending, func(p *piece) bool { return len(p.rewrites) > 0 || len(p.unseen.positions) == 0 })
	}
	return nil
}

// batchSize keeps a CPU's batch within its caches, and gives a GPU enough to do.
func (r *Rewriter) batchSize(length int, options Options) int {
	rows, tokens, width := 256, 8_000, max(1, options.Beam, options.NBest)
	if r.worker().Device().IsCUDA() {
		rows, tokens = 2048, 96_000
	}
	if r.Pretrained() { // whose every row keeps the keys and values of all its tokens
		rows, tokens = rows/2, tokens*3/4/width
	}
	return cmp.Or(options.Batch, max(1, min(rows/width, tokens/max(1, length))))
}

// drafts suit the device. A beam's end as soon as any of its paths strays, and then save a CPU nothing.
func (r *Rewriter) drafts(options Options) search.Drafts {
	switch {
	case options.NoDrafts:
	case r.worker().Device().IsCUDA():
		return search.Drafts{Ahead: r.ahead, Rows: 256}
	case max(options.Beam, options.NBest) <= 1:
		return search.Drafts{Ahead: r.ahead, Rows: 32}
	}
	return search.Drafts{}
}

// decode is one batch of search. A constrained search may not pass an unseen word by.
func (r *Rewriter) decode(direction corpus.Direction, pieces []*piece, options Options, constrained bool) {
	inputs, requests := make([]model.Input, len(pieces)), make([]search.Request, len(pieces))
	for i, p := range pieces {
		inputs[i] = r.input(direction, p.read)
	}
	var state search.State
	var lexicons []text.Lexicon
	r.worker().Scope(func() { // frees the encoder's work
		state, lexicons = r.writer.Start(inputs, options.DeletionPenalty)
		for _, t := range state.Tensors() {
			t.Escape()
		}
	})
	guided, wanted := r.Guided() && options.Strength > 0, max(1, options.NBest)
	reranked, table := options.Reranks(), r.phrasing[inputs[0].To]
	if reranked && guided {
		options.NBest = max(options.NBest, 2*options.Beam)
	} else if reranked && table != nil {
		options.NBest = max(options.NBest, options.Beam)
	}
	drafts := r.drafts(options)
	for i, p := range pieces {
		requests[i] = search.Request{Limit: r.lengths.limit(max(len(p.spelt), len(p.source))), Seed: text.Seed(options.Seed, text.Detokenize(p.source))}
		if drafts.Ahead > 0 {
			requests[i].Source, requests[i].Habits = lexicons[i].Numbers(p.spelt), r.habits[inputs[i].To]
		}
		if guided {
			requests[i].Bias = r.guide.bias(inputs[i], lexicons[i], p.guard, options.Strength)
		}
		if constrained {
			unseen := newKept(p.spelt, r.writer.MustCopy)
			requests[i].Banned = func(prefix []int) []int { return unseen.banned(lexicons[i], prefix) }
		}
	}
	for i, hypotheses := range search.Run(r.worker(), state, requests, drafts.In(options.Options)) {
		for _, h := range hypotheses {
			p, output := pieces[i], r.words(lexicons[i].Tokens(h.Tokens))
			rewrite := Rewrite{Text: strings.TrimSpace(text.Detokenize(output)), Score: h.Score}
			switch {
			case !h.Ended && r.writer.Copies() || rewrite.Text == "" || p.unseen.firstMissing(output) >= 0:
			case options.Sample || r.speller == nil:
				p.rewrites, p.outputs = append(p.rewrites, rewrite), append(p.outputs, output)
			default:
				p.add(rewrite, output)
			}
		}
	}
	if reranked && (guided || table != nil) { // as the user would get them
		r.vet(pieces, options)
	}
	if reranked && guided {
		r.guide.rerank(inputs, pieces, options.Strength, wanted)
	} else if reranked && table != nil {
		rerankByPhrasing(table, pieces, options, wanted)
	}
}
