package pipeline

import (
	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/mast/mat"
	"restyle/pkg/run"
)

// Loader opens finished systems on a worker, frozen for good. An agent that is in several is loaded once.
type Loader struct {
	worker    *libtorch.Worker
	store     run.Store
	agents    map[string]*agent.Agent
	rewriters map[string]*agent.Rewriter
}

// NewLoader loads nothing yet.
func NewLoader(w *libtorch.Worker, store run.Store) *Loader {
	return &Loader{w, store, map[string]*agent.Agent{}, map[string]*agent.Rewriter{}}
}

// Load opens the model, or the mixture, that a stage trained. It runs on the worker.
func (l *Loader) Load(id string) (*agent.Rewriter, error) {
	if r, loaded := l.rewriters[id]; loaded {
		return r, nil
	}
	stage, err := l.store.Stage(id)
	if err != nil {
		return nil, err
	}
	if stage.Kind != controllerKind {
		a, err := l.agent(id)
		if err != nil {
			return nil, err
		}
		return a.Rewriter, nil
	}
	members, leader, err := l.members(stage)
	if err != nil {
		return nil, err
	}
	controller, err := mat.LoadController(l.worker, l.store.Path(id))
	if err != nil {
		return nil, err
	}
	mixture := mat.New(members, controller)
	mixture.Params().Freeze()
	l.rewriters[id] = leader.Leading(mixture)
	return l.rewriters[id], nil
}

func (l *Loader) agent(id string) (*agent.Agent, error) {
	if a, loaded := l.agents[id]; loaded {
		return a, nil
	}
	a, err := agent.Load(l.worker, l.store.Path(id))
	if err != nil {
		return nil, err
	}
	a.Model.Params().Freeze()
	l.agents[id], l.rewriters[id] = a, a.Rewriter
	return a, nil
}

// members loads those of a controller's stage.
func (l *Loader) members(stage run.Stage) (members []mat.Member, leader *agent.Agent, err error) {
	for _, input := range stage.Reads(memberRole) {
		a, err := l.agent(input.Stage)
		if err != nil {
			return nil, nil, err
		}
		if members = append(members, mat.Member{Direction: directionOf(input.Labels), Writer: a.Model}); leader == nil {
			leader = a
		}
	}
	return members, leader, nil
}
