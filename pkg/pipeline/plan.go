// Package pipeline turns settings and data into a graph of stages, and runs them:
//
//	corpus -> base -> an agent for each task -> its neighbours -> its controller -> its selection
//
// Two styles with no pairs get drafts before the base, and one agent for both directions, trained in rounds.
//
// A paper's system is a choice of these stages and of their settings, not a code path of its own.
package pipeline

import (
	"maps"
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/run"
)

// The kinds of stage.
const (
	corpusKind        = "corpus"
	draftKind         = "draft"
	pretrainKind      = "pretrain"
	baseKind          = "base"
	metaKind          = "meta"
	roundKind         = "round"
	redraftKind       = "redraft"
	dualKind          = "dual"
	reverseKind       = "reverse"
	backTranslateKind = "back-translate"
	agentKind         = "agent"
	scoreKind         = "score"
	classifierKind    = "classifier"
	neighboursKind    = "neighbours"
	controllerKind    = "controller"
	combineKind       = "combine"
	selectKind        = "select"
	judgeKind         = "judge"
	verdictKind       = "verdict"
	spacesKind        = "spaces"
)

// The roles of inputs from other stages. The parts of a corpus have their split as their role.
const (
	parentRole         = "parent"
	reverseRole        = "reverse"
	backTranslatedRole = "back-translated"
	SystemRole         = "system"
	scoreRole          = "score"
	classifierRole     = "classifier"
	memberRole         = "member"
	draftsRole         = "drafts"
	sentencesRole      = "sentences"
	judgeRole          = "judge"
)

// The names of the systems that a task may have, in the order in which they are made.
const (
	PartnerSystem  = "partner" // the copy-aware agent beside one of T5
	BaseSystem     = "base"
	AgentSystem    = "agent" // trained on pairs alone, or on none
	SemiSystem     = "semi"
	CombinedSystem = "combined"
	MATSystem      = "mat"
	// EarlierSystem is a mixture from before an add changed the task's neighbours. It is listed only while it is final.
	EarlierSystem = "earlier-mat"
)

// SystemNames lists them all.
var SystemNames = []string{PartnerSystem, BaseSystem, AgentSystem, SemiSystem, CombinedSystem, MATSystem, EarlierSystem}

// Step is a stage, and its place among those that can run beside it.
type Step struct {
	run.Stage
	place
}

type place struct{ index, peers int }

// task is what has been planned for one direction.
type task struct {
	corpus.Direction
	*cohort
	place
	unpaired       bool
	earlierDev     map[string][]run.Input // for each of its styles, the dev sets so far that have pairs with it
	systems        []system               // in the order of SystemNames
	agent          system                 // the one of them that speaks for the task in mixtures
	backTranslated string                 // the stage that made its back-translations, if any did
	drafts         []run.Input            // of a partner's first task in a couple: the last
}

// system is a trained stage as a way to do a task, and the stage that scores it on dev.
type system struct{ name, stage, score string }

type cohort struct {
	run.Cohort
	settings config.Settings
}

// shaping is the named settings, for a stage's digest. It leaves out keys that are newer than the cohort, so that
// a later release plans the same stages for it, and those of other kinds of model.
func (c *cohort) shaping(names ...string) map[string]any {
	values, unread := c.settings.Shaping(names...), c.settings.Shaping(c.settings.Model.Unread()...)
	maps.DeleteFunc(values, func(key string, _ any) bool {
		_, recorded := c.Settings[key]
		return !recorded || unread[key] != nil
	})
	return values
}

// parts lists those of the tasks' splits that exist.
func (c *cohort) parts(tasks []corpus.Direction, splits ...corpus.Split) (inputs []run.Input) {
	for _, task := range tasks {
		for _, split := range splits {
			inputs = append(inputs, c.part(taskPart(task, split))...)
		}
	}
	return inputs
}

func (c *cohort) part(name string) []run.Input {
	if part, found := c.Data[name]; found {
		return []run.Input{part}
	}
	return nil
}

func (t *task) own(splits ...corpus.Split) []run.Input {
	return t.parts([]corpus.Direction{t.Direction}, splits...)
}

// stage starts a stage that belongs to the task.
func (t *task) stage(kind string, settings map[string]any, inputs ...[]run.Input) run.Stage {
	return run.Stage{Kind: kind, Name: kind + " " + t.String(), Settings: settings, Labels: directionLabels(t.Direction), Inputs: slices.Concat(inputs...)}
}

type planner struct {
	*run.Run
	first         *cohort // whose settings hold for all that compares or mixes tasks
	steps         []Step
	tasks         []*task
	base, reverse string       // the first cohort's joint stages, if it has them
	layers        config.Model // theirs
	partners      *planner     // of the copy-aware agents beside those of T5; nil if there are none
	isPartner     bool
}

// Plan lists the stages that a run calls for, parents first, without those of its corpora. A controller's digest
// covers its members, so that it is trained again only if they change. It therefore joins the plan, with its
// task's selection, only when the stage that chooses them has finished: plan again until nothing is new.
func Plan(r *run.Run) ([]Step, error) {
	p, err := plan(r)
	if err != nil {
		return nil, err
	}
	return p.steps, nil
}

func plan(r *run.Run) (*planner, error) {
	p := &planner{Run: r, first: &cohort{r.Cohort, r.Settings}}
	for i, recorded := range r.Cohorts() {
		settings, err := r.Settings.With("manifest.json", recorded.Settings)
		if err != nil {
			return nil, err
		}
		if settings.HasPartner() {
			p.planPartners(&cohort{recorded, settings}, i == 0)
		}
		p.planAgents(&cohort{recorded, settings}, i == 0)
	}
	choices := p.planNeighbours()
	for i, t := range p.tasks {
		t.place = place{i, len(p.tasks)}
		if choice := choices[t.From]; choice == "" || !t.mixes(p.first) {
			p.planSelection(t)
		} else if r.Store().Has(choice) {
			if err := p.planController(t, choice); err != nil {
				return nil, err
			}
			p.planSelection(t)
		}
	}
	return p, nil
}

const t5Prefix = "t5 "

func (p *planner) add(stage run.Stage, at place) (id string) {
	if stage.Settings["model.kind"] == "t5" { // to tell it from its partner's
		stage.Name = t5Prefix + stage.Name
	}
	stage = stage.Sealed()
	if !slices.ContainsFunc(p.steps, func(s Step) bool { return s.ID == stage.ID }) {
		p.steps = append(p.steps, Step{stage, at})
	}
	return stage.ID
}

func whole(role, stage string) []run.Input {
	if stage == "" {
		return nil
	}
	return []run.Input{{Role: role, Stage: stage}}
}

// addSystem makes a trained stage one of a task's systems.
func (p *planner) addSystem(t *task, name, stage string) {
	score := t.stage(scoreKind, p.first.shaping("decode"), whole(SystemRole, stage), t.own(corpus.Dev))
	score.Name = scoreKind + " " + name + " " + t.String()
	t.systems = append(t.systems, system{name, stage, p.add(score, t.place)})
}

func (p *planner) planSelection(t *task) {
	selection := t.stage(selectKind, nil)
	offer := func(s system) {
		selection.Inputs = append(selection.Inputs, run.Input{Role: scoreRole, Stage: s.score, Labels: map[string]string{"name": s.name, "system": s.stage}})
	}
	for _, s := range t.systems {
		offer(s)
	}
	for _, earlier := range p.Stages { // so that an add makes no task worse on dev
		for _, input := range earlier.Reads(scoreRole) {
			if earlier.Kind == selectKind && directionOf(earlier.Labels) == t.Direction &&
				!slices.ContainsFunc(selection.Inputs, func(known run.Input) bool { return known.Stage == input.Stage }) {
				offer(system{EarlierSystem, input.Labels["system"], input.Stage})
			}
		}
	}
	if t.unpaired {
		selection.Labels[unpairedRole] = "true"
	}
	p.add(selection, t.place)
	p.planVerdict(t, selection)
}
