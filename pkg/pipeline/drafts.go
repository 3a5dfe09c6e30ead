package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"go.uber.org/zap"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/editor"
	"restyle/pkg/model"
	"restyle/pkg/model/retrieval"
	"restyle/pkg/run"
	"restyle/pkg/text"
)

const draftsFile, sentencesFile = "drafts.json", "sentences.json"

// draft is a real sentence of a couple, and a rewrite of it in the other style.
type draft struct {
	Slot    int    `json:"slot"`
	Text    string `json:"text"`
	Rewrite string `json:"rewrite,omitempty"` // none for a model that learns to rebuild the sentence
	Given   bool   `json:"given,omitempty"`   // the two are a pair of the data
}

// examples turns drafts into what a model learns from: the way from each rewrite back to its real sentence.
// Those of a style with far less text are repeated, or the model would hardly learn to write it.
func examples(drafts []draft) (pairs []model.Pair) {
	const mostRepeats = 4
	var counts [2]int
	for _, d := range drafts {
		counts[d.Slot]++
	}
	for _, d := range drafts {
		direction, source := model.Towards(d.Slot), d.Rewrite
		if source == "" {
			direction, source = model.Within(d.Slot), d.Text
		}
		repeats := min(max(1, counts[1-d.Slot]/counts[d.Slot]), mostRepeats)
		pairs = append(pairs, slices.Repeat([]model.Pair{model.NewPair(direction, source, d.Text)}, repeats)...)
	}
	return pairs
}

// writeDrafts gathers a couple's sentences, and makes their first drafts.
func (e *execution) writeDrafts(ctx context.Context) error {
	var lines [2][]string
	styles := coupleOf(e.Labels)
	for slot, style := range styles {
		learnt, _, err := styleText(e.store, e.Stage, style, e.settings.Judge.Share)
		if err != nil {
			return err
		}
		if lines[slot] = corpus.SampleLines(learnt, e.settings.Unpaired.Lines); len(learnt) > len(lines[slot]) {
			e.env.Log.Info("using a sample of the unpaired text: see unpaired.lines", zap.String("style", style), zap.Int("of", len(learnt)))
		}
	}
	sentences := text.TokenizeStyles(lines)
	rewrites, err := e.firstRewrites(ctx, sentences)
	if err != nil {
		return err
	}
	var drafts []draft
	for slot, own := range lines {
		for i, line := range own {
			drafts = append(drafts, draft{Slot: slot, Text: line, Rewrite: text.Detokenize(rewrites[slot][i])})
		}
	}
	if e.settings.Model.LearnsPairs() {
		drafts, err = e.withGivenPairs(drafts, styles)
	}
	return errors.Join(err, run.WriteJSON(filepath.Join(e.folder, sentencesFile), lines), run.WriteJSON(filepath.Join(e.folder, draftsFile), drafts))
}

// firstRewrites puts each sentence into the other style or, for STTBT, into French. They are empty for a model that
// learns to rebuild its sentences.
func (e *execution) firstRewrites(ctx context.Context, sentences text.Styles) (rewrites text.Styles, err error) {
	s, rewrite := e.settings, func([]text.Token, int) []text.Token { return nil }
	switch {
	case s.Model.Kind == "sttbt":
		e.env.Log.Info("translating into French", zap.Int("lines", len(sentences[0])+len(sentences[1])))
		pivot, err := agent.NewPivot(e.worker, s.Model.Pretrained)
		for slot := 0; slot < len(sentences) && err == nil; slot++ {
			rewrites[slot], err = pivot.Translate(ctx, sentences[slot])
		}
		return rewrites, err
	case s.Guided():
		learnt, err := editor.New(ctx, sentences)
		if rewrite = learnt.Rewrite; err != nil {
			return rewrites, err
		}
	case s.Unpaired.Method == "dualrl":
		index := retrieval.NewIndex(sentences, s.Model.Salience)
		rewrite = func(sentence []text.Token, slot int) []text.Token { return index.Fill(sentence, 1-slot) }
	}
	for slot, own := range sentences {
		for _, sentence := range own {
			rewrites[slot] = append(rewrites[slot], rewrite(sentence, slot))
		}
	}
	return rewrites, nil
}

// withGivenPairs puts a sentence's real rewrite in the place of its draft, where the opposite task has pairs.
func (e *execution) withGivenPairs(drafts []draft, styles [2]string) ([]draft, error) {
	given := [2]map[string]string{{}, {}}
	for _, part := range e.Reads(string(corpus.Train)) {
		if direction := directionOf(part.Labels); direction.Styles() == styles {
			rows, err := read[corpus.Row](e.store, part)
			if err != nil {
				return nil, err
			}
			from := slices.Index(styles[:], direction.From)
			for _, row := range rows {
				given[from][row.Source], given[1-from][row.References[0]] = row.References[0], row.Source
			}
		}
	}
	for i, d := range drafts {
		if rewrite, found := given[d.Slot][d.Text]; found {
			drafts[i].Rewrite, drafts[i].Given = rewrite, true
		}
	}
	return drafts, nil
}

// redraft has an agent rewrite the sentences of one slot anew.
func (e *execution) redraft(ctx context.Context) error {
	slot, err := strconv.Atoi(e.Labels["slot"])
	if err != nil {
		return err
	}
	drafts, err := read[draft](e.store, e.Reads(draftsRole)...)
	if err != nil {
		return err
	}
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return d.Slot != slot })
	lines := make([]string, len(drafts))
	for i, d := range drafts {
		lines[i] = d.Text
	}
	system, err := e.Load(e.Reads(SystemRole)[0].Stage)
	if err != nil {
		return err
	}
	e.env.Log.Info("back-translating", zap.Int("lines", len(lines)))
	// The run's own decoding settings are for transfer, and may change without training anew.
	options := agent.Options{Beam: 3, LengthPenalty: 1, DeletionPenalty: 0.7, Strength: 1, KeepUnseen: true, Protect: unprotected}
	rewrites, err := system.Rewrite(ctx, model.Towards(1-slot), lines, options)
	if err != nil {
		return err
	}
	for i, rewrite := range agent.Best(rewrites) {
		if !drafts[i].Given {
			drafts[i].Rewrite = rewrite
		}
	}
	return run.WriteJSON(filepath.Join(e.folder, draftsFile), drafts)
}
