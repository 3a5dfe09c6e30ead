package pipeline

import (
	"context"
	"path/filepath"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
	"restyle/pkg/rescore"
	"restyle/pkg/run"
)

const combinationFile = "combination.json"

// planPartners plans the default recipe for a cohort of T5 agents, as a run of its own would, so that they can share a store.
func (p *planner) planPartners(c *cohort, first bool) {
	if p.partners == nil {
		p.partners = &planner{Run: p.Run, first: p.first, isPartner: true}
	}
	p.partners.steps = p.steps
	p.partners.planAgents(&cohort{c.Cohort, c.settings.ForPartner()}, first)
	p.steps = p.partners.steps
}

// partnerOf is the same task with a copy-aware agent, or nil.
func (p *planner) partnerOf(t *task) *task {
	if t.settings.HasPartner() {
		for _, other := range p.partners.tasks {
			if other.Direction == t.Direction {
				return other
			}
		}
	}
	return nil
}

func (p *planner) planCombination(t, partner *task) {
	settings := p.first.shaping("decode")
	stage := t.stage(combineKind, settings, whole(memberRole, t.agent.stage), whole(memberRole, partner.agent.stage), t.own(corpus.Reserved))
	t.systems = append([]system{{PartnerSystem, partner.agent.stage, partner.agent.score}}, t.systems...)
	p.addSystem(t, CombinedSystem, p.add(stage, t.place))
}

// fitCombination leaves the weights even if no pairs were reserved.
func (e *execution) fitCombination(ctx context.Context) error {
	rows, err := read[corpus.Row](e.store, e.Reads(string(corpus.Reserved))...)
	if err != nil {
		return err
	}
	members, err := e.agents(e.Stage)
	weights := rescore.Even
	if err == nil && len(rows) > 0 {
		weights, err = members[0].FitWith(ctx, members[1], directionOf(e.Labels), corpus.Sample(rows, mostValidationRows), agent.OptionsFrom(e.settings))
	}
	if err != nil {
		return err
	}
	return run.WriteJSON(filepath.Join(e.folder, combinationFile), weights)
}
