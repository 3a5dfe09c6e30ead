// Package judge measures style and fluency, as ST² does: with a TextCNN, and a Kneser-Ney language model of each
// style. It learns from text that no agent has seen, and nothing that trains, chooses or decodes may import it.
package judge

import (
	"path/filepath"
	"slices"
	"sync"

	"restyle/libtorch"
	"restyle/pkg/classify"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/metric"
	"restyle/pkg/ngram"
	"restyle/pkg/nn"
	"restyle/pkg/run"
	"restyle/pkg/text"
	"restyle/pkg/train"
)

// The files of a saved judge.
const (
	DescriptionFile = "judge.json"
	weightsFile     = "weights.safetensors"
)

// Judge knows the two styles of a Text.
type Judge struct {
	description
	classifier *classify.Classifier
	models     [2]*ngram.Model
	learnt     text.Styles
	seen       map[corpus.Fingerprint]bool
	accuracy   func() float64 // the percentage of the tested text that it gets right, measured at its first use
}

type description struct {
	Text
	Settings config.Judge `json:"settings"`
}

// New makes a judge whose classifier is untrained. The text must be Enough.
func New(w *libtorch.Worker, settings config.Judge, t Text) *Judge {
	const deviation, widestFilter, dropout = 0.1, 3, 0.5
	j := &Judge{description: description{t, settings}, learnt: fold(t.Learnt), seen: map[corpus.Fingerprint]bool{}}
	for style, lines := range t.Learnt {
		j.models[style] = ngram.New(j.learnt[style], settings.Order)
		for _, line := range lines {
			j.seen[corpus.FingerprintOf(line)] = true
		}
	}
	j.classifier = classify.New(w, j.learnt, settings.Width, deviation, func(p nn.Path) classify.Network {
		return nn.NewTextCNN(p.Sub("cnn"), settings.Width, settings.Width, widestFilter, len(t.Learnt), dropout).Forward
	})
	j.accuracy = sync.OnceValue(func() float64 { return 100 * j.classifier.Accuracy(fold(t.Tested)) })
	return j
}

func fold(lines [2][]string) text.Styles { return text.TokenizeStyles(lines).Folded() }

// Objective trains the classifier. The style with less text is repeated, so that neither is a safe guess.
func (j *Judge) Objective() (train.Objective[classify.Batch], config.Train) {
	const batch, rate, leastSteps, mostSteps = 64, 0.005, 60, 3000
	even, each := j.learnt, max(len(j.learnt[0]), len(j.learnt[1]))
	for style, own := range even {
		even[style] = slices.Repeat(own, each/len(own)+1)[:each]
	}
	steps := min(max(leastSteps, 2*each*j.Settings.Passes/batch), mostSteps*j.Settings.Passes)
	network := config.Network{Optimizer: "adamw", LearningRate: rate, Batch: batch, Steps: steps}
	return j.classifier.Objective(even, batch, 0), network.Train(0)
}

// Save writes the judge into a folder.
func (j *Judge) Save(folder string) error {
	if err := run.WriteJSON(filepath.Join(folder, DescriptionFile), j.description); err != nil {
		return err
	}
	return j.classifier.Params().Save(filepath.Join(folder, weightsFile))
}

// Load reads the judge that was saved in a folder.
func Load(w *libtorch.Worker, folder string) (*Judge, error) {
	var d description
	if err := run.ReadJSON(filepath.Join(folder, DescriptionFile), &d); err != nil {
		return nil, err
	}
	j := New(w, d.Settings, d.Text)
	return j, j.classifier.Params().Load(filepath.Join(folder, weightsFile))
}

// Assess fills in the scores that need a judge, for rewrites of rows into one of its styles. It passes over the
// rows that it learnt from. With empty sources there is no joint score, and with a nil judge none at all.
func (j *Judge) Assess(scores *metric.Scores, to string, rewrites []string, rows []corpus.Row) {
	if j == nil {
		return
	}
	var fresh []int
	for i, row := range rows {
		if !slices.ContainsFunc(row.Sides(), func(side corpus.Fingerprint) bool { return j.seen[side] }) {
			fresh = append(fresh, i)
		}
	}
	if len(fresh) == 0 {
		return
	}
	style, styled, accuracy := slices.Index(j.Styles[:], to), make([]float64, len(fresh)), 0.0
	rewrites, sources := list.Pick(rewrites, fresh), corpus.Sources(list.Pick(rows, fresh))
	for i, guess := range j.classifier.Classify(fold([2][]string{rewrites})[0]) {
		if guess == style {
			styled[i], accuracy = 1, accuracy+100/float64(len(fresh))
		}
	}
	scores.Accuracy, scores.JudgeAccuracy, scores.Perplexity = &accuracy, new(j.accuracy()), new(metric.Perplexity(rewrites, j.models[style]))
	if slices.ContainsFunc(sources, func(source string) bool { return source != "" }) {
		scores.Joint = new(metric.Joint(rewrites, sources, styled, j.models[1-style], j.models[style]))
	}
}
