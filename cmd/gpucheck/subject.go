package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/mast/mat"
	"restyle/pkg/meta"
	"restyle/pkg/model"
	"restyle/pkg/train"
)

const controller = "controller"

// subject is one model, saved in a folder, and one batch for it.
type subject struct {
	name, folder string
	settings     config.Settings
	pairs        []model.Pair
}

// create saves an untrained model for the first task, and picks some pairs of middling length.
func (s *subject) create(choice compute.Choice, data string, size int) error {
	c, err := corpus.Load([]string{data}, s.settings.Data)
	if err != nil {
		return err
	}
	var pairs []model.Pair
	for _, row := range c.Tasks[0].Rows[corpus.Train] {
		if s.settings.Model.LearnsPairs() {
			pairs = append(pairs, model.NewPair(c.Tasks[0].Direction, row.Source, row.References[0]))
			continue
		}
		for slot, line := range []string{row.Source, row.References[0]} {
			pairs = append(pairs, model.NewPair(model.Within(slot), line, line))
		}
	}
	slices.SortStableFunc(pairs, func(a, b model.Pair) int { return a.Length() - b.Length() })
	s.pairs = pairs[len(pairs)/2:][:min(size, len(pairs)/2)]
	return choice.Run(func(w *libtorch.Worker) error {
		a, err := agent.New(w, s.settings.Model, pairs)
		if err != nil {
			return err
		}
		if s.name == controller {
			folder := filepath.Join(s.folder, controller)
			if err := errors.Join(os.MkdirAll(folder, 0o777), s.newController(w).Save(folder)); err != nil {
				return err
			}
		}
		return a.Save(s.folder)
	})
}

// on loads the model afresh, and lays out its batch as training would.
func (s *subject) on(choice compute.Choice, body func(*libtorch.Worker, *agent.Agent, agent.PairBatch) error) error {
	return choice.Run(func(w *libtorch.Worker) error {
		a, err := agent.Load(w, s.folder)
		if err != nil {
			return err
		}
		return body(w, a, a.LayOut(s.pairs, train.Noise(1, 0)))
	})
}

// loss is the batch's or, for a preset that meta-learns, that after an inner step on the same batch.
func (s *subject) loss(a *agent.Agent, batch agent.PairBatch) train.Loss {
	episode := meta.Episode[agent.PairBatch]{Query: batch}
	if s.settings.Base.Method == "maml" {
		episode.Support = []agent.PairBatch{batch}
	}
	return meta.QueryLoss(a.Groups(), agent.PairBatch.Loss, episode, s.settings.Meta)
}

const members = 3

func (s *subject) newController(w *libtorch.Worker) *mat.Controller {
	return mat.NewController(w, s.settings.MAT.Controller, members, mat.Methods[s.settings.MAT.Method].Listens, s.pairs)
}
