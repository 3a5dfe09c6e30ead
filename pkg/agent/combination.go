package agent

import (
	"cmp"
	"context"

	"restyle/pkg/corpus"
	"restyle/pkg/metric"
	"restyle/pkg/model"
	"restyle/pkg/rescore"
	"restyle/pkg/text"
)

// combination is two agents that share no tokeniser. Each proposes rewrites, and both score them all.
type combination struct {
	agents  [2]*Agent
	weights rescore.Weights
}

// With makes a Rewriter of the agent's combination with a partner. It samples as the agent does alone.
func (a *Agent) With(partner *Agent, weights rescore.Weights) *Rewriter {
	r := *a.Rewriter
	r.combination, r.phrasing = &combination{[2]*Agent{a, partner}, weights}, partner.phrasing
	return &r
}

// FitWith finds the weights under which that combination does best on pairs that neither agent has learnt.
func (a *Agent) FitWith(ctx context.Context, partner *Agent, direction corpus.Direction, rows []corpus.Row, options Options) (rescore.Weights, error) {
	pieces := make([]*piece, len(rows))
	for i, row := range rows {
		pieces[i] = &piece{source: text.Tokenize(row.Source)}
	}
	var pools []rescore.Pool
	err := a.With(partner, rescore.Even).inMode(options, func() error {
		features, err := (&combination{agents: [2]*Agent{a, partner}}).pool(ctx, direction, pieces, options)
		for i, own := range features {
			pool := rescore.Pool{Features: own, References: rows[i].References}
			for _, rewrite := range pieces[i].rewrites {
				pool.Texts = append(pool.Texts, rewrite.Text)
			}
			pools = append(pools, pool)
		}
		return err
	})
	return rescore.Fit(pools, metric.Options{Tokenizer: metric.Auto}.For(corpus.References(rows))), err
}

// search leaves each piece the wanted number of both agents' rewrites, best first.
func (c *combination) search(ctx context.Context, direction corpus.Direction, pieces []*piece, options Options) error {
	features, err := c.pool(ctx, direction, pieces, options)
	for i, own := range features {
		for n, f := range own {
			pieces[i].rewrites[n].Score = c.weights.Score(f)
		}
		pieces[i].keepBest(max(1, options.NBest))
	}
	return err
}

// pool gives each piece the distinct rewrites of both beams, and describes them.
func (c *combination) pool(ctx context.Context, direction corpus.Direction, pieces []*piece, options Options) ([][]rescore.Features, error) {
	options.NBest = max(options.NBest, options.Beam)
	twins := make([]*piece, len(pieces))
	for i, p := range pieces {
		twins[i] = &piece{source: p.source}
	}
	if err := cmp.Or(c.agents[0].search(ctx, direction, pieces, options), c.agents[1].search(ctx, direction, twins, options)); err != nil {
		return nil, err
	}
	for i, p := range pieces {
		for n, output := range twins[i].outputs {
			if p.unseen.firstMissing(output) < 0 {
				p.add(twins[i].rewrites[n], output)
			}
		}
	}
	c.agents[0].vet(pieces, options) // so that they are ranked as the user would get them
	var pairs []model.Pair
	var ngrams []float64
	for _, p := range pieces {
		for _, output := range p.outputs {
			pairs = append(pairs, model.Pair{Direction: direction, Source: p.source, Target: output})
			ngrams = append(ngrams, c.phrasing(direction.To, output, options))
		}
	}
	own, partners := logLikelihoods(c.agents[0].Model, pairs), logLikelihoods(c.agents[1].Model, pairs)
	features := make([][]rescore.Features, len(pieces))
	for i, p := range pieces {
		features[i] = rescore.Describe(p.source, p.outputs, own, partners, ngrams)
		own, partners, ngrams = own[len(p.outputs):], partners[len(p.outputs):], ngrams[len(p.outputs):]
	}
	return features, context.Cause(ctx)
}

// phrasing is the log-probability of an output under the partner's n-grams, as far as they are to count.
func (c *combination) phrasing(style string, output []text.Token, options Options) float64 {
	if table := c.agents[1].phrasing[style]; table != nil && options.Reranks() {
		return options.Strength * table.LogProbability(output)
	}
	return 0
}

// logLikelihoods takes few pairs at a time, because a layout grows with the square of their length.
func logLikelihoods(m model.Model, pairs []model.Pair) (all []float64) {
	const mostCells = 1 << 15
	for len(pairs) > 0 {
		size, longest := 1, pairs[0].Length()
		for ; size < len(pairs); size++ {
			if longest = max(longest, pairs[size].Length()); (size+1)*longest*longest > mostCells {
				break
			}
		}
		m.Params().Worker().Scope(func() {
			all = append(all, m.Prepare(pairs[:size], model.Layout{}).LogLikelihoods().Doubles()...)
		})
		pairs = pairs[size:]
	}
	return all
}
