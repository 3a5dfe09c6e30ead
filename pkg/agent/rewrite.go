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
	ahead               int // the most tokens that its search drafts
	// These are nil for most.
	guide       *guide
	phrasing    phrasing
	speller     model.Speller
	combination *combination
	habits      map[string]search.Habits
	filler      *filler
	pivot       *Pivot

	halvings int // of its batches, one for each time that the device ran out of memory
}

// Pretrained reports whether Options.Int8 has any effect.
func (r *Rewriter) Pretrained() bool { return r.speller != nil }

// Phrased reports whether the target style's n-grams choose among a beam's rewrites, as far as Options.Strength says.
func (r *Rewriter) Phrased() bool { return len(r.phrasing) > 0 }

// Guided reports whether a critic steers the search, as far as Options.Strength says.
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
		r.vet(searched, options)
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
