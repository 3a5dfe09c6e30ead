package pipeline

import (
	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/mast/mat"
	"restyle/pkg/rescore"
	"restyle/pkg/run"
)

// Loader opens finished systems on a worker, frozen for good. An agent that is in several is loaded once.
type Loader struct {
	worker    *libtorch.Worker
	store     run.Store
	loaded    map[string]*agent.Agent
	rewriters map[string]*agent.Rewriter
}

// NewLoader loads nothing yet.
func NewLoader(w *libtorch.Worker, store run.Store) *Loader {
	return &Loader{w, store, map[string]*agent.Agent{}, map[string]*agent.Rewriter{}}
}

// Load opens the model, the mixture or the combination that a stage trained. It runs on the worker.
func (l *Loader) Load(id string) (r *agent.Rewriter, err error) {
	if r, loaded := l.rewriters[id]; loaded {
		return r, nil
	}
	stage, err := l.store.Stage(id)
	if err != nil {
		return nil, err
	}
	agents, err := l.agents(stage)
	switch {
	case err != nil:
	case stage.Kind == controllerKind:
		r, err = l.mixture(stage, agents)
	case stage.Kind == combineKind:
		var weights rescore.Weights
		err = run.ReadJSON(l.store.Path(id, combinationFile), &weights)
		r = agents[0].With(agents[1], weights)
	default:
		r = agents[0].Rewriter
	}
	if err == nil {
		l.rewriters[id] = r
	}
	return r, err
}

// Leader opens the agent that a stage trained, or the first of its members.
func (l *Loader) Leader(id string) (*agent.Agent, error) {
	stage, err := l.store.Stage(id)
	if err != nil {
		return nil, err
	}
	agents, err := l.agents(stage)
	if err != nil {
		return nil, err
	}
	return agents[0], nil
}

// agents loads a stage's members or, if it has none, its own agent.
func (l *Loader) agents(stage run.Stage) (agents []*agent.Agent, err error) {
	inputs := stage.Reads(memberRole)
	if inputs == nil {
		inputs = whole(memberRole, stage.ID)
	}
	for _, input := range inputs {
		if l.loaded[input.Stage] == nil {
			a, err := agent.Load(l.worker, l.store.Path(input.Stage))
			if err != nil {
				return nil, err
			}
			a.Model.Params().Freeze()
			l.loaded[input.Stage] = a
		}
		agents = append(agents, l.loaded[input.Stage])
	}
	return agents, nil
}

func (l *Loader) mixture(stage run.Stage, agents []*agent.Agent) (*agent.Rewriter, error) {
	controller, err := mat.LoadController(l.worker, l.store.Path(stage.ID))
	if err != nil {
		return nil, err
	}
	mixture := mat.New(membersOf(stage, agents), controller)
	mixture.Params().Freeze()
	return agents[0].Leading(mixture), nil
}

func membersOf(stage run.Stage, agents []*agent.Agent) (members []mat.Member) {
	for i, input := range stage.Reads(memberRole) {
		members = append(members, mat.Member{Direction: directionOf(input.Labels), Writer: agents[i].Model})
	}
	return members
}
