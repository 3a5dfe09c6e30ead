package agent

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/ngram"
	"restyle/pkg/run"
	"restyle/pkg/text"
)

// phrasing is the n-grams of each target style's training text. The default model mostly copies, and so learns little of
// which words go together: these choose among its beam's rewrites. Inside the search they would gain half as much.
type phrasing map[string]ngram.Table

const phrasingWeight = 0.2

// LearnPhrasing reads the examples' targets, if the agent is of the default kind.
func (a *Agent) LearnPhrasing(examples []model.Pair) {
	const mostTokens = 1_000_000 // of a style, whose table then takes about 12 MB
	if a.Settings.Kind != "copy" {
		return
	}
	targets, tokens, seen := map[string][][]text.Token{}, map[string]int{}, map[[2]string]bool{}
	for _, pair := range examples {
		if key := [2]string{pair.To, text.Detokenize(pair.Target)}; !seen[key] && !slices.Contains(model.Slots[:], pair.To) {
			targets[pair.To], seen[key] = append(targets[pair.To], pair.Target), true
			tokens[pair.To] += len(pair.Target) + 1
		}
	}
	a.phrasing = phrasing{}
	for style, own := range targets {
		a.phrasing[style] = ngram.New(list.Spread(own, max(1, len(own)*mostTokens/tokens[style])), ngram.MaxOrder).Table()
	}
}

// rerankByPhrasing keeps the wanted number of each piece's rewrites.
func rerankByPhrasing(table ngram.Table, pieces []*piece, options Options, wanted int) {
	for _, p := range pieces {
		for n, output := range p.outputs {
			length := math.Pow(float64(len(output)+1), options.LengthPenalty) // as in the search's own score
			p.rewrites[n].Score += options.Strength * phrasingWeight * table.LogProbability(output) / length
		}
		p.keepBest(wanted)
	}
}

// The file is the tables end to end, in the order of their styles' names.
func (p phrasing) save(path string) (sizes map[string]int, err error) {
	var data []byte
	sizes = map[string]int{}
	for _, style := range slices.Sorted(maps.Keys(p)) {
		data, sizes[style] = append(data, p[style]...), len(p[style])
	}
	return sizes, run.WriteFile(path, data)
}

func loadPhrasing(path string, sizes map[string]int) (phrasing, error) {
	data, err := os.ReadFile(path)
	if err = cmp.Or(run.Verify(path), err); err != nil {
		return nil, err
	}
	p := phrasing{}
	for _, style := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[style] < 0 || sizes[style] > len(data) {
			return nil, fmt.Errorf("%s is damaged: it ends before the style %s does", path, style)
		}
		p[style], data = data[:sizes[style]], data[sizes[style]:]
	}
	return p, nil
}
