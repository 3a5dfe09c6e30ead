package pipeline

import (
	"maps"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// planNeighbours returns, for each source style with several tasks, the stage that chooses among them.
func (p *planner) planNeighbours() map[string]string {
	s, groups, choices := p.Settings, map[string][]*task{}, map[string]string{}
	if !s.MAT.Enabled {
		return nil
	}
	for _, t := range p.tasks {
		if t.mixes(p.first) {
			groups[t.From] = append(groups[t.From], t)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(groups)) {
		group := slices.SortedFunc(slices.Values(groups[from]), func(a, b *task) int { return strings.Compare(a.To, b.To) })
		if len(group) == 1 {
			continue
		}
		stage := run.Stage{Kind: neighboursKind, Name: neighboursKind + " " + from, Labels: map[string]string{"from": from}}
		if stage.Settings = p.first.shaping("sos.method", "sos.k", "sos.alpha"); s.SOS.Method == "random" {
			stage.Settings = p.first.shaping("sos.method", "sos.k", "seed", "mat.seed")
		}
		for i, t := range group {
			stage.Inputs = append(stage.Inputs, run.Input{Role: scoreRole, Labels: directionLabels(t.Direction), Stage: t.agent.score})
			for _, other := range group[:i] {
				if s.SOS.Method == "sos" {
					stage.Inputs = append(stage.Inputs, p.planClassifier(other, t))
				}
			}
		}
		choices[from] = p.add(stage, sideBySide)
	}
	return choices
}

// mixes holds for a task that has pairs for a controller, and an agent that writes the same tokens as the first cohort's.
func (t *task) mixes(first *cohort) bool {
	return !t.unpaired && t.settings.Model.IsT5() == first.settings.Model.IsT5()
}

// inFloat32 is for networks too small to gain from another precision.
func inFloat32(settings map[string]any) map[string]any {
	settings["precision"] = "fp32"
	return settings
}

// sideBySide is the place of a small stage, which takes as few threads as any.
var sideBySide = place{0, 1 << 20}

func (p *planner) planClassifier(a, b *task) run.Input {
	stage := run.Stage{
		Kind: classifierKind, Name: classifierKind + " " + a.To + " " + b.To, Labels: coupleLabels([2]string{a.To, b.To}),
		Settings: inFloat32(p.first.shaping("seed", "sos.classifier")),
		Inputs:   append(a.own(corpus.Train, corpus.Dev), b.own(corpus.Train, corpus.Dev)...),
	}
	return run.Input{Role: classifierRole, Labels: stage.Labels, Stage: p.add(stage, sideBySide)}
}

// planController mixes a task's agent with the neighbours that a finished stage chose.
func (p *planner) planController(t *task, choice string) error {
	chosen, err := readNeighbourhood(p.Store(), choice)
	if err != nil {
		return err
	}
	var members []run.Input
	// The neighbours are sorted because their rank makes no other mixture.
	for _, style := range append([]string{t.To}, slices.Sorted(slices.Values(chosen.Of(t.To)))...) {
		member := p.tasks[slices.IndexFunc(p.tasks, func(o *task) bool { return o.Direction == corpus.Direction{From: t.From, To: style} })]
		members = append(members, run.Input{Role: memberRole, Labels: directionLabels(member.Direction), Stage: member.agent.stage})
	}
	pairs := t.own(corpus.Reserved)
	if p.Settings.MAT.Method == "paper" || pairs == nil {
		pairs = t.own(corpus.Train)
	}
	settings := inFloat32(p.first.shaping("seed", "mat.method", "mat.seed", "mat.controller"))
	p.addSystem(t, MATSystem, p.add(t.stage(controllerKind, settings, members, pairs, t.own(corpus.Dev)), t.place))
	return nil
}

// Reserves reports whether a run of these tasks has a controller or a combination that learns from reserved pairs.
func Reserves(s config.Settings, tasks []corpus.Direction) bool {
	sources := map[string]bool{}
	for _, t := range tasks {
		sources[t.From] = true
	}
	return s.HasPartner() || s.MAT.Enabled && s.Model.LearnsPairs() && s.MAT.Method == "reserved" && len(sources) < len(tasks)
}
