package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/run"
	"restyle/pkg/tsne"
)

const spacesFile = "spaces.json"

// Spaces is where an agent places some sentences of its two styles.
type Spaces struct {
	Styles  [2]string `json:"styles"`
	Slots   []int     `json:"slots"` // each sentence's style
	Style   Space     `json:"style"`
	Content Space     `json:"content"`
}

// Space is one of them, flattened by t-SNE.
type Space struct {
	Points [][2]float64 `json:"points"`
	// Separation is the percentage of sentences whose nearest neighbour, before flattening, has their style.
	Separation float64 `json:"separation"`
}

// mapSpaces writes nothing for a model that has no such spaces.
func (e *execution) mapSpaces(ctx context.Context) error {
	const each = 150
	a, err := e.Leader(e.Reads(SystemRole)[0].Stage)
	if err != nil {
		return err
	}
	disentangler, hasSpaces := a.Model.(model.Disentangler)
	lines, err := read[[]string](e.store, e.Reads(sentencesRole)...)
	if err != nil || !hasSpaces {
		return err
	}
	spaces := Spaces{Styles: coupleOf(e.Labels)}
	var pairs []model.Pair
	for slot, own := range lines {
		own = corpus.SampleLines(own, min(each, len(lines[1-slot])))
		rewrites, err := a.Rewrite(ctx, model.Towards(1-slot), own, agent.OptionsFrom(e.settings))
		if err != nil {
			return err
		}
		for i, rewrite := range agent.Best(rewrites) {
			pairs, spaces.Slots = append(pairs, model.NewPair(model.Towards(1-slot), own[i], rewrite)), append(spaces.Slots, slot)
		}
	}
	flatten := func(vectors libtorch.Tensor) Space {
		distances := tsne.Distances(slices.Collect(slices.Chunk(vectors.Doubles(), vectors.Size(1))))
		return Space{tsne.Embed(distances), 100 * tsne.Agreement(distances, spaces.Slots)}
	}
	style, content := disentangler.Spaces(pairs)
	spaces.Style, spaces.Content = flatten(style), flatten(content)
	return run.WriteJSON(filepath.Join(e.folder, spacesFile), spaces)
}

// AllSpaces reads those of a run's agents that have any.
func AllSpaces(r *run.Run) (all []Spaces, err error) {
	for _, stage := range r.Stages {
		if stage.Kind != spacesKind {
			continue
		}
		var spaces Spaces
		if err := run.ReadJSON(r.Store().Path(stage.ID, spacesFile), &spaces); err == nil {
			all = append(all, spaces)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return all, nil
}
