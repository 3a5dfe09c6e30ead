package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"restyle/libtorch"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Rewriter turns lines of text into their rewrites, with one model or a mixture.
type Rewriter struct {
	writer              model.Writer
	lengths             limits
	experience          experience
	slotted, bySentence bool
	// These are nil for most.
	guide       *guide
	speller     model.Speller
	combination *combination
	habits      map[string]search.Habits
	filler      *filler
	pivot       *Pivot

	halvings int // of its batches, one for each time that the device ran out of memory
}

// Pretrained reports whether Options.Int8 has any effect.
func (r *Rewriter) Pretrained() bool { return r.speller != nil }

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

// Rewrite gives each text from one to NBest rewrites, best first. It keeps the text's layout, and a blank line gives an
// empty one.
func (r *Rewriter) Rewrite(ctx context.Context, direction corpus.Direction, texts []string, options Options) ([][]Rewrite, error) {
	guard, passages := options.Protect.Guard(), make([][]passage, len(texts))
	var all []*piece
	for i, whole := range texts {
		passages[i] = r.passages(whole, guard, options)
		for _, passage := range passages[i] {
			all = append(all, passage.pieces...)
		}
	}
	searched := slices.DeleteFunc(slices.Clone(all), func(p *piece) bool { return p.foreign })
	slices.SortStableFunc(searched, func(a, b *piece) int { return cmp.Compare(len(b.source), len(a.source)) })
	search := r.search
	if r.combination != nil && !options.Sample {
		search = r.combination.search
	}
	if err := r.inMode(options, func() error {
		if err := search(ctx, direction, searched, options); err != nil {
			return err
		}
		for _, p := range searched {
			r.vet(p, guard, options)
		}
		if options.Explain {
			r.explain(direction, searched, options)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for _, p := range all {
		if len(p.rewrites) == 0 { // nothing acceptable was found, and the input is better than a loop or a loss
			p.rewrites = []Rewrite{{Text: text.Detokenize(p.given())}}
			if options.Explain {
				p.rewrites[0].Words = wordDiff(p.given(), p.given(), nil)
			}
		}
	}
	rewrites := make([][]Rewrite, len(texts))
	for i := range texts {
		rewrites[i] = join(passages[i], options.KeepLines)
	}
	return rewrites, nil
}

// inMode runs body with the weights frozen, in the precision that the options ask for.
func (r *Rewriter) inMode(options Options, body func() error) (err error) {
	w := r.worker()
	mode := w.Mode()
	if mode.Int8 = options.Int8 && r.Pretrained(); mode.Int8 && !libtorch.HasInt8(w.Device()) {
		return fault.Inputf("decode.precision is int8, which needs an x86 CPU that passes a check of its sums, and this is %s: set it to fp32", w.Device())
	}
	defer r.writer.Params().Freeze()()
	w.In(mode, func() { err = body() })
	return err
}

// search gives each piece its acceptable rewrites, if it finds any.
func (r *Rewriter) search(ctx context.Context, direction corpus.Direction, pieces []*piece, options Options) (err error) {
	if r.filler != nil && options.Strength > 0 && options.Beam > 1 && !options.Sample {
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
	reranked := guided && !options.Sample && options.Beam > 1
	if reranked {
		options.NBest = max(options.NBest, 2*options.Beam)
	}
	for i, p := range pieces {
		requests[i] = search.Request{Limit: r.lengths.limit(max(len(p.spelt), len(p.source))), Seed: text.Seed(options.Seed, text.Detokenize(p.source))}
		if r.speller != nil && !options.NoDrafts {
			requests[i].Source, requests[i].Habits = lexicons[i].Numbers(p.spelt), r.habits[inputs[i].To]
		}
		if guided {
			requests[i].Bias = r.guide.bias(inputs[i], lexicons[i], options.Strength)
		}
		if constrained {
			unseen := newKept(p.spelt, r.writer.MustCopy)
			requests[i].Banned = func(prefix []int) []int { return unseen.banned(lexicons[i], prefix) }
		}
	}
	for i, hypotheses := range search.Run(r.worker(), state, requests, options.Options) {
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
	if reranked {
		r.guide.rerank(inputs, pieces, options.Strength, wanted)
	}
}

// spell gives the tokens in which the model writes some words, and words is its inverse.
func (r *Rewriter) spell(words []text.Token) []text.Token {
	if r.speller == nil {
		return words
	}
	return r.speller.Spell(words)
}

func (r *Rewriter) words(written []text.Token) []text.Token {
	if r.speller == nil {
		return written
	}
	return text.Tokenize(strings.TrimSpace(text.Detokenize(written)))
}
