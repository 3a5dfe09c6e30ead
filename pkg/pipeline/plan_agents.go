package pipeline

import (
	"maps"
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// planAgents plans a cohort's models. Only the first cohort trains a base; later ones start from it.
func (p *planner) planAgents(c *cohort, first bool) {
	var paired []*task
	var directions, reversed []corpus.Direction
	before := len(p.tasks)
	for i, direction := range slices.Concat(c.Tasks, c.BaseTasks) {
		t := &task{Direction: direction, cohort: c}
		if p.tasks = append(p.tasks, t); !c.settings.Model.LearnsPairs() || t.own(corpus.Train) == nil {
			t.unpaired = true
			continue
		}
		if directions = append(directions, direction); i >= len(c.Tasks) {
			continue
		}
		if paired = append(paired, t); t.backTranslates() && !c.settings.HasPartner() {
			reversed = append(reversed, direction)
		}
	}
	for _, t := range p.tasks[before:] {
		t.earlierDev = map[string][]run.Input{t.From: p.partsWith(corpus.Dev, t.From), t.To: p.partsWith(corpus.Dev, t.To)}
	}
	couples := p.planDrafts(c, p.tasks[before:])
	shared := c.settings.Base.Method != "none"
	var base, reverse string
	jointStages := 1 + min(1, len(reversed))
	if first {
		p.base = p.planBase(c, directions, couples, place{0, jointStages})
	}
	p.tasks = p.tasks[:before+len(c.Tasks)]
	couples = slices.DeleteFunc(couples, func(both *couple) bool { return slices.Contains(c.BaseTasks, both.tasks[0].Direction) })
	if first {
		p.layers = c.settings.Resolved().Model
	}
	if sameLayers(c.settings.Resolved().Model, p.layers) {
		base, reverse = p.base, p.reverse
	}
	if shared && len(reversed) > 0 && first {
		p.reverse = p.add(p.training(c, reverseKind, reversed, ""), place{1, jointStages})
		reverse = p.reverse
	} else if shared && len(reversed) > 0 {
		reverse = p.add(p.training(c, reverseKind, reversed, reverse), place{0, 1})
	}
	agents := make([]string, len(paired))
	for i, t := range paired {
		if t.place = (place{i, len(paired) + len(couples)}); t.hasAgent() || !first {
			agents[i] = p.planAgent(t, base, reverse)
		}
	}
	for i, both := range couples {
		p.planRounds(both, base, place{len(paired) + i, len(paired) + len(couples)})
	}
	for i, t := range paired { // after the agents, which take longest, so that these fill the gaps
		if c.settings.Base.Method == "joint" && first {
			p.addSystem(t, BaseSystem, base)
		}
		if agents[i] != "" && t.usesUnpaired() {
			p.addSystem(t, SemiSystem, agents[i])
		} else if agents[i] != "" {
			p.addSystem(t, AgentSystem, agents[i])
		}
		t.agent = t.systems[len(t.systems)-1]
		if partner := p.partnerOf(t); partner != nil {
			p.planCombination(t, partner)
		}
	}
}

// planBase chains the stages that learn from all the tasks at once, and returns the last.
func (p *planner) planBase(c *cohort, paired []corpus.Direction, couples []*couple, at place) (base string) {
	s := c.settings
	var kinds []string
	if s.Base.Pretrain == "reconstruction" {
		kinds = append(kinds, pretrainKind)
	}
	// A lone couple's joint base would be its own first round.
	if (s.Base.Method == "joint" || s.Base.Pretrain == "joint") && (len(paired) > 0 || len(couples) > 1) {
		kinds = append(kinds, baseKind)
	}
	if s.Base.Method == "maml" {
		kinds = append(kinds, metaKind)
	}
	if s.Model.Kind == "template" { // which has no weights
		return ""
	}
	for _, kind := range kinds {
		stage := p.training(c, kind, paired, base)
		if stage.Name = kind; kind == metaKind {
			maps.Copy(stage.Settings, c.shaping("meta"))
		}
		for _, both := range couples {
			stage.Inputs = append(stage.Inputs, both.file(draftsRole, both.draft, draftsFile))
		}
		base = p.add(stage, at)
	}
	return base
}

func sameLayers(a, b config.Model) bool {
	return a.Kind == b.Kind && a.Width == b.Width && a.Layers == b.Layers && a.Outputs == b.Outputs && a.VAE.StyleWidth == b.VAE.StyleWidth &&
		(!a.IsT5() || a.Pretrained.Digest == b.Pretrained.Digest && a.T5.Method == b.T5.Method && a.T5.Rank == b.T5.Rank && a.T5.Alpha == b.T5.Alpha)
}

// training starts a stage that trains a model on the tasks' pairs.
func (p *planner) training(c *cohort, kind string, tasks []corpus.Direction, parent string) run.Stage {
	stage := run.Stage{Kind: kind, Name: kind, Inputs: append(c.parts(tasks, corpus.Train, corpus.Dev), whole(parentRole, parent)...)}
	stage.Settings = c.shaping("seed", "precision", "model", "train", "data.unit", "decode.deletion_penalty")
	maps.Copy(stage.Settings, c.shaping(config.PinKeys...))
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
	if partner := p.partnerOf(t); partner != nil { // which back-translates at a twentieth of the cost
		t.backTranslated = partner.backTranslated
	} else if t.backTranslates() {
		if reverse == "" {
			reverse = p.add(p.training(t.cohort, reverseKind, own, ""), t.place)
		}
		settings := t.shaping("seed", "semi.lines", "semi.temperature", "decode.deletion_penalty")
		t.backTranslated = p.add(t.stage(backTranslateKind, settings, whole(reverseRole, reverse), t.part(unpairedPart(t.To))), t.place)
	}
	if t.backTranslates() {
		stage.Inputs = append(stage.Inputs, run.Input{Role: backTranslatedRole, Labels: directionLabels(t.Direction), Stage: t.backTranslated, File: pairsFile})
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
	return t.settings.Base.Method != "joint" || len(t.Tasks)+len(t.BaseTasks) > 1 || t.usesUnpaired()
}
