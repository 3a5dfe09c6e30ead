package pipeline

import (
	"maps"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// planAgents plans a cohort's models. Only the first cohort trains a base; later ones start from it.
func (p *planner) planAgents(c *cohort, first bool) {
	s, joint := c.settings, c.settings.Base.Method == "joint"
	var tasks []*task
	var reversed []corpus.Direction
	for i, direction := range c.Tasks {
		tasks = append(tasks, &task{Direction: direction, cohort: c, place: place{i, len(c.Tasks)}})
		if tasks[i].backTranslates() {
			reversed = append(reversed, direction)
		}
	}
	p.tasks = append(p.tasks, tasks...)

	var base, reverse string
	jointStages := 1 + min(1, len(reversed))
	if joint && first {
		p.base = p.add(p.training(c, baseKind, c.Tasks, ""), place{0, jointStages})
	}
	if joint && sameLayers(s.Model, p.Settings.Model) {
		base, reverse = p.base, p.reverse
	}
	if joint && len(reversed) > 0 && first {
		p.reverse = p.add(p.training(c, reverseKind, reversed, ""), place{1, jointStages})
		reverse = p.reverse
	} else if joint && len(reversed) > 0 {
		reverse = p.add(p.training(c, reverseKind, reversed, reverse), place{0, 1})
	}

	agents := make([]string, len(tasks))
	for i, t := range tasks {
		if t.hasAgent() || !first {
			agents[i] = p.planAgent(t, base, reverse)
		}
	}
	for i, t := range tasks { // after the agents, which take longest, so that these fill the gaps
		if joint && first {
			p.addSystem(t, BaseSystem, base)
		}
		if agents[i] != "" && t.usesUnpaired() {
			p.addSystem(t, SemiSystem, agents[i])
		} else if agents[i] != "" {
			p.addSystem(t, AgentSystem, agents[i])
		}
		t.agent = t.systems[len(t.systems)-1]
	}
}

func sameLayers(a, b config.Model) bool {
	return a.Kind == b.Kind && a.Width == b.Width && a.Layers == b.Layers && a.Outputs == b.Outputs
}

// training starts a stage that trains a model on the tasks' pairs.
func (p *planner) training(c *cohort, kind string, tasks []corpus.Direction, parent string) run.Stage {
	stage := run.Stage{Kind: kind, Name: kind, Inputs: append(c.parts(tasks, corpus.Train, corpus.Dev), whole(parentRole, parent)...)}
	stage.Settings = c.shaping("seed", "precision", "model", "train", "decode.deletion_penalty")
	if kind != baseKind && len(tasks) == 1 {
		stage.Name += " " + tasks[0].String()
	}
	if parent != "" {
		maps.Copy(stage.Settings, c.shaping("agents.fine_tune"))
	}
	if c.settings.Train.MaxTime > 0 { // what it learns in that time is no function of its description
		stage.Labels = map[string]string{"only_for_run": p.ID}
	}
	return stage
}

func (p *planner) planAgent(t *task, base, reverse string) string {
	own := []corpus.Direction{t.Direction}
	stage := p.training(t.cohort, agentKind, own, base)
	if t.usesUnpaired() {
		maps.Copy(stage.Settings, t.shaping("semi"))
	}
	if t.denoises() || t.takesRoundTrips() {
		stage.Inputs = append(stage.Inputs, t.part(unpairedPart(t.To))...)
	}
	if t.takesRoundTrips() {
		stage.Inputs = append(stage.Inputs, t.part(unpairedPart(t.From))...)
	}
	if t.backTranslates() {
		if reverse == "" {
			reverse = p.add(p.training(t.cohort, reverseKind, own, ""), t.place)
		}
		settings := t.shaping("seed", "semi.lines", "semi.temperature", "decode.deletion_penalty")
		back := p.add(t.stage(backTranslateKind, settings, whole(reverseRole, reverse), t.part(unpairedPart(t.To))), t.place)
		stage.Inputs = append(stage.Inputs, run.Input{Role: backTranslatedRole, Labels: directionLabels(t.Direction), Stage: back, File: pairsFile})
		if t.takesRoundTrips() {
			stage.Inputs = append(stage.Inputs, whole(reverseRole, reverse)...)
		}
	}
	return p.add(stage, t.place)
}

func (t *task) takesRoute(weight float64, style string) bool {
	return weight > 0 && t.settings.Agents.Enabled != "false" && t.part(unpairedPart(style)) != nil
}

func (t *task) denoises() bool        { return t.takesRoute(t.settings.Semi.Denoising, t.To) }
func (t *task) takesRoundTrips() bool { return t.takesRoute(t.settings.Semi.RoundTrip, t.From) }
func (t *task) backTranslates() bool  { return t.takesRoute(t.settings.Semi.BackTranslation, t.To) }
func (t *task) usesUnpaired() bool    { return t.denoises() || t.takesRoundTrips() || t.backTranslates() }

// hasAgent is false, unless the settings insist, where an agent could only learn again what the base has.
func (t *task) hasAgent() bool {
	if s := t.settings; s.Agents.Enabled != "auto" {
		return s.Agents.Enabled == "true"
	}
	return t.settings.Base.Method == "none" || len(t.Tasks) > 1 || t.usesUnpaired()
}
