package pipeline

import (
	"context"

	"restyle/pkg/corpus"
	"restyle/pkg/mast/mat"
	"restyle/pkg/model"
)

func (e *execution) trainController(ctx context.Context) error {
	const mostDevRows = 200
	task, s := directionOf(e.Labels), e.settings.MAT
	rows, err := read[corpus.Row](e.store, append(e.Reads(string(corpus.Reserved)), e.Reads(string(corpus.Train))...)...)
	if err != nil {
		return err
	}
	dev, err := read[corpus.Row](e.store, e.Reads(string(corpus.Dev))...)
	if err != nil {
		return err
	}
	agents, err := e.agents(e.Stage)
	if err != nil {
		return err
	}
	method, pairs := mat.Methods[s.Method], model.NewPairs(task, corpus.Sample(rows, s.Controller.Steps*s.Controller.Batch))
	e.worker.Seed(e.seed()) // loading the members drew numbers
	controller, settings := mat.NewController(e.worker, s.Controller, len(agents), method.Listens, pairs), s.Controller.Train(e.settings.Train.SaveEvery)
	objective := mat.New(membersOf(e.Stage, agents), controller).Objective(pairs, model.NewPairs(task, corpus.Sample(dev, mostDevRows)), method, settings, e.seed())
	return fit(ctx, e, objective, settings, controller.Save)
}
