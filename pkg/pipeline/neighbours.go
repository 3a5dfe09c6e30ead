package pipeline

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/mast/sos"
	"restyle/pkg/run"
	"restyle/pkg/text"
)

const accuracyFile, neighbourhoodFile = "accuracy.json", "neighbours.json"

// trainClassifier learns to tell two target styles apart from their pairs, and keeps only its accuracy on dev.
func (e *execution) trainClassifier(ctx context.Context) error {
	s := e.settings.SOS.Classifier
	var learnt, tested [2][]string
	for i, style := range coupleOf(e.Labels) {
		for split, texts := range map[corpus.Split]*[]string{corpus.Train: &learnt[i], corpus.Dev: &tested[i]} {
			rows, err := read[corpus.Row](e.store, slices.DeleteFunc(e.Reads(string(split)), func(part run.Input) bool { return part.Labels["to"] != style })...)
			if *texts = corpus.Targets(rows); err != nil {
				return err
			}
		}
		if len(tested[i]) == 0 { // a tenth of the pairs stands in for dev, though a lone one must serve twice
			held := max(1, len(learnt[i])/10)
			tested[i], learnt[i] = learnt[i][:held], learnt[i][min(held, len(learnt[i])-1):]
		}
	}
	// As many of each, so that the commoner style is no safe guess.
	each := min(len(learnt[0]), len(learnt[1]), max(1, s.Steps*s.Batch/2))
	tokenised := func(lines [2][]string, limit int) text.Styles {
		return text.Styles{text.TokenizeAll(corpus.SampleLines(lines[0], limit)), text.TokenizeAll(corpus.SampleLines(lines[1], limit))}
	}
	sentences, settings := tokenised(learnt, each), s.Train(e.settings.Train.SaveEvery)
	classifier := sos.NewClassifier(e.worker, s, sentences)
	return fit(ctx, e, classifier.Objective(sentences, s.Batch, e.seed()), settings, func(folder string) error {
		return run.WriteJSON(filepath.Join(folder, accuracyFile), classifier.Accuracy(tokenised(tested, mostScoredRows)))
	})
}

// Neighbourhood is who helps whom among the tasks from one style.
type Neighbourhood struct {
	From       string   `json:"from"`
	Styles     []string `json:"styles"`        // the targets
	SOS        *sos.SOS `json:"sos,omitempty"` // nil if the neighbours are random
	Neighbours [][]int  `json:"neighbours"`    // for each style, best first
}

// Of lists the neighbours of the task to a style.
func (n Neighbourhood) Of(style string) []string {
	return list.Pick(n.Styles, n.Neighbours[slices.Index(n.Styles, style)])
}

func readNeighbourhood(store run.Store, stage string) (n Neighbourhood, err error) {
	err = run.ReadJSON(store.Path(stage, neighbourhoodFile), &n)
	return n, err
}

// Neighbourhoods reads the latest finished choice for each source style.
func Neighbourhoods(r *run.Run) (all []Neighbourhood, err error) {
	for _, stage := range r.Stages {
		if stage.Kind == neighboursKind && r.Store().Has(stage.ID) {
			n, err := readNeighbourhood(r.Store(), stage.ID)
			if err != nil {
				return nil, err
			}
			all = append(slices.DeleteFunc(all, func(older Neighbourhood) bool { return older.From == n.From }), n)
		}
	}
	return all, nil
}

func (e *execution) chooseNeighbours(context.Context) (err error) {
	n, s := Neighbourhood{From: e.Labels["from"]}, e.settings.SOS
	var seeds []uint64
	for _, input := range e.Reads(scoreRole) {
		n.Styles, seeds = append(n.Styles, input.Labels["to"]), append(seeds, text.Seed(e.seed(), input.Labels["to"]))
	}
	choose := func(i int) []int { return sos.Random(i, s.K, seeds) }
	if s.Method == "sos" {
		if n.SOS, err = e.scoreCandidates(n.Styles); err != nil {
			return err
		}
		choose = func(i int) []int { return n.SOS.Neighbours(i, s.K) }
	}
	for i, style := range n.Styles {
		n.Neighbours = append(n.Neighbours, choose(i))
		e.env.Log.Info("chose neighbours", zap.String("for", style), zap.String("neighbours", strings.Join(n.Of(style), ", ")))
	}
	return run.WriteJSON(filepath.Join(e.folder, neighbourhoodFile), n)
}

// scoreCandidates gives an agent whose dev has no references the mean BLEU of the others.
func (e *execution) scoreCandidates(styles []string) (*sos.SOS, error) {
	accuracy, bleu := make([][]float64, len(styles)), make([]float64, len(styles))
	var unscored []int
	total := 0.0
	for i, input := range e.Reads(scoreRole) {
		score, err := ReadScore(e.store, input.Stage)
		if accuracy[i] = make([]float64, len(styles)); err != nil {
			return nil, err
		} else if score.Scores.BLEU == nil {
			unscored = append(unscored, i)
		} else {
			bleu[i], total = *score.Scores.BLEU, total+*score.Scores.BLEU
		}
	}
	for _, i := range unscored {
		bleu[i] = total / float64(max(1, len(styles)-len(unscored)))
	}
	for _, input := range e.Reads(classifierRole) {
		a, b := slices.Index(styles, input.Labels["a"]), slices.Index(styles, input.Labels["b"])
		if err := run.ReadJSON(e.store.Path(input.Stage, accuracyFile), &accuracy[a][b]); err != nil {
			return nil, err
		}
		accuracy[b][a] = accuracy[a][b]
	}
	return new(sos.New(e.settings.SOS.Alpha, accuracy, bleu)), nil
}
