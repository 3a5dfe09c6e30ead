// Package pipeline turns settings and data into a graph of stages, and runs them:
//
//	corpus -> base -> one agent for each task -> one selection for each task
//
// A paper's system is a choice of these stages and of their settings, not a code path of its own.
package pipeline

import (
	"maps"

	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// The kinds of stage. A stage that trains is also a system, under the name of its kind.
const (
	corpusKind = "corpus"
	baseKind   = "base"
	agentKind  = "agent"
	selectKind = "select"
)

// The roles of inputs that are whole stages. The parts of a corpus have their split as their role.
const (
	parentRole = "parent"
	systemRole = "system"
)

// Plan lists the stages that a run's settings and tasks call for, parents first.
func Plan(r *run.Run, data Data) []run.Stage {
	s, stages := r.Settings, []run.Stage{data.Stage}
	add := func(stage run.Stage) run.Stage {
		stages = append(stages, stage.Sealed())
		return stages[len(stages)-1]
	}
	parts := func(tasks []corpus.Direction, splits ...corpus.Split) (inputs []run.Input) {
		for _, task := range tasks {
			for _, split := range splits {
				if part, found := r.Data[taskPart(task, split)]; found {
					inputs = append(inputs, part)
				}
			}
		}
		return inputs
	}
	training := func(kind, name string, tasks []corpus.Direction) run.Stage {
		stage := run.Stage{Kind: kind, Name: name, Inputs: parts(tasks, corpus.Train, corpus.Dev)}
		stage.Settings = s.Shaping("seed", "precision", "model", "train", "decode.deletion_penalty")
		if s.Train.MaxTime > 0 { // what it learns in that time is no function of its description
			stage.Labels = map[string]string{"only_for_run": r.ID}
		}
		return stage
	}
	asSystem := func(stage run.Stage) run.Input {
		return run.Input{Role: systemRole, Labels: map[string]string{"name": stage.Kind}, Stage: stage.ID}
	}

	var base run.Stage
	if s.Base.Method == "joint" {
		base = add(training(baseKind, baseKind, r.Tasks))
	}
	for _, task := range r.Tasks {
		own := []corpus.Direction{task}
		selection := run.Stage{
			Kind: selectKind, Name: selectKind + " " + task.String(),
			Settings: s.Shaping("decode"), Labels: directionLabels(task), Inputs: parts(own, corpus.Dev),
		}
		agent := training(agentKind, agentKind+" "+task.String(), own)
		if base.ID != "" {
			maps.Copy(agent.Settings, s.Shaping("agents.fine_tune"))
			agent.Inputs = append(agent.Inputs, run.Input{Role: parentRole, Stage: base.ID})
			selection.Inputs = append(selection.Inputs, asSystem(base))
		}
		if s.Agents.Enabled {
			selection.Inputs = append(selection.Inputs, asSystem(add(agent)))
		}
		add(selection)
	}
	return stages
}
