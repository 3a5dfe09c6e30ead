package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// couple is two styles with a task between them that is learnt without pairs. One agent rewrites both ways.
type couple struct {
	*cohort
	styles [2]string // in the order of model.Slots
	tasks  []*task
	draft  string
}

func coupleLabels(styles [2]string) map[string]string {
	return map[string]string{"a": styles[0], "b": styles[1]}
}

func coupleOf(labels map[string]string) [2]string { return [2]string{labels["a"], labels["b"]} }

// named starts a stage that belongs to two styles.
func named(stage run.Stage, name string, styles [2]string) run.Stage {
	labels := coupleLabels(styles)
	maps.Copy(labels, stage.Labels)
	stage.Name, stage.Labels = name+" "+styles[0]+" "+styles[1], labels
	return stage
}

func (both *couple) file(role, stage, file string) run.Input {
	return run.Input{Role: role, Labels: coupleLabels(both.styles), Stage: stage, File: file}
}

// planDrafts groups the tasks that have no pairs, and plans the first examples of each couple.
func (p *planner) planDrafts(c *cohort, tasks []*task) (couples []*couple) {
	for _, t := range tasks {
		if !t.unpaired {
			continue
		}
		i := slices.IndexFunc(couples, func(both *couple) bool { return both.styles == t.Styles() })
		if i < 0 {
			i, couples = len(couples), append(couples, &couple{cohort: c, styles: t.Styles()})
		}
		couples[i].tasks = append(couples[i].tasks, t)
	}
	for i, both := range couples {
		stage := run.Stage{Kind: draftKind, Settings: c.shaping("unpaired.method", "unpaired.lines", "model.kind", "model.salience", "judge.share")}
		if c.settings.Model.Kind == "sttbt" {
			maps.Copy(stage.Settings, c.shaping(config.PinKeys...))
		}
		stage.Inputs = slices.Concat(c.unpairedText(both.styles[0]), c.unpairedText(both.styles[1]), p.partsWith(corpus.Train, both.styles[:]...))
		both.draft = p.add(named(stage, draftKind, both.styles), place{i, len(couples)})
	}
	return couples
}

// unpairedText is a style's, marked if a share of it must be kept for the judge.
func (c *cohort) unpairedText(style string) []run.Input {
	parts := c.part(unpairedPart(style))
	if parts != nil && c.part(judgePart(style)) == nil {
		parts[0].Labels = map[string]string{"style": style, sharedLabel: "true"}
	}
	return parts
}

// partsWith lists a split of the tasks so far that have pairs, and one of the styles on either side.
func (p *planner) partsWith(split corpus.Split, styles ...string) (parts []run.Input) {
	for _, t := range p.tasks {
		if t.own(corpus.Train) != nil && (slices.Contains(styles, t.From) || slices.Contains(styles, t.To)) {
			parts = append(parts, t.own(split)...)
		}
	}
	return parts
}

// planRounds trains a couple's agent on its drafts, and then on those that it makes itself.
func (p *planner) planRounds(both *couple, base string, at place) {
	s, sentences := both.settings, both.file(sentencesRole, both.draft, sentencesFile)
	var directions []corpus.Direction
	for _, t := range both.tasks {
		directions = append(directions, t.Direction)
	}
	train := func(kind, name, parent string, drafts ...run.Input) string {
		stage := p.training(both.cohort, kind, nil, parent)
		stage.Inputs = slices.Concat(stage.Inputs, drafts, []run.Input{sentences}, both.parts(directions, corpus.Dev))
		maps.Copy(stage.Settings, both.shaping("unpaired.method"))
		return p.add(named(stage, name, both.styles), at)
	}
	first := both.file(draftsRole, both.draft, draftsFile)
	agent, drafts, rounds := base, []run.Input{first}, s.Unpaired.Rounds
	if partner := p.partnerOf(both.tasks[0]); partner != nil { // whose rounds cost far less
		drafts, rounds = partner.drafts, 0
	} else if !s.Guided() {
		rounds = 0
	}
	for round := range rounds + 1 {
		if round > 0 {
			drafts = p.planRedrafts(both, round, agent, at)
		}
		if round == rounds && p.isPartner { // of which T5 needs only the drafts
			both.tasks[0].drafts = drafts
			return
		}
		agent = train(roundKind, fmt.Sprint(roundKind, " ", round), agent, drafts...)
	}
	if s.Unpaired.Method == "dualrl" {
		agent = train(dualKind, dualKind, agent, first)
	}
	for i, t := range both.tasks {
		t.place = place{2*at.index + i, 2 * at.peers}
		p.addSystem(t, AgentSystem, agent)
	}
	stage := run.Stage{Kind: spacesKind, Settings: p.first.shaping("decode"), Inputs: append(whole(SystemRole, agent), sentences)}
	p.add(named(stage, spacesKind, both.styles), sideBySide)
}

func (p *planner) planRedrafts(both *couple, round int, agent string, at place) (drafts []run.Input) {
	for slot, style := range both.styles {
		stage := run.Stage{
			Kind: redraftKind, Name: fmt.Sprint(redraftKind, " ", round, " ", corpus.Direction{From: style, To: both.styles[1-slot]}),
			Labels: map[string]string{"slot": strconv.Itoa(slot)}, Inputs: append(whole(SystemRole, agent), both.file(draftsRole, both.draft, draftsFile)),
		}
		drafts = append(drafts, both.file(draftsRole, p.add(stage, place{2*at.index + slot, 2 * at.peers}), draftsFile))
	}
	return drafts
}
