package pipeline_test

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

type recipe struct {
	runID, testText, preset string
	styles, unpaired, set   []string
	pairless                []string
	chosen                  [][]int // each style's neighbours, once that stage has finished
}

func (r recipe) plan(t *testing.T) []pipeline.Step {
	settings, err := config.Load([]string{cmp.Or(r.preset, "atts2s")}, r.set)
	if err != nil {
		t.Fatal(err)
	}
	c, planned := &corpus.Corpus{}, &run.Run{Settings: settings}
	for _, style := range append([]string{"b"}, r.styles...) {
		rows := map[corpus.Split][]corpus.Row{corpus.Train: {{Source: "x", References: []string{style}}}, corpus.Test: {{Source: r.testText}}}
		task := &corpus.Task{From: "a", To: style, Rows: rows}
		c.Tasks, planned.Tasks = append(c.Tasks, task), append(planned.Tasks, task.Direction)
	}
	for _, style := range r.pairless {
		planned.Tasks = append(planned.Tasks, corpus.Direction{From: "a", To: style})
	}
	c.Unpaired = map[string][]string{}
	for _, style := range r.unpaired {
		c.Unpaired[style] = []string{"z"}
	}
	data := pipeline.NewData(c)
	planned.ID, planned.Data, planned.Folder, planned.Cohort.Settings = r.runID, data.Parts, t.TempDir(), settings.Shaping()
	steps, err := pipeline.Plan(planned)
	if last := steps[len(steps)-1]; err == nil && r.chosen != nil {
		chosen := pipeline.Neighbourhood{Styles: append([]string{"b"}, r.styles...), Neighbours: r.chosen}
		finish := func(folder string) error { return run.WriteJSON(filepath.Join(folder, "neighbours.json"), chosen) }
		if err = planned.Store().Build(t.Context(), last.Stage, finish); err == nil {
			steps, err = pipeline.Plan(planned)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func isJudging(step pipeline.Step) bool { return step.Kind == "judge" || step.Kind == "verdict" }

func TestNothingDependsOnAJudge(t *testing.T) {
	r := recipe{preset: "default", unpaired: []string{"a", "b", "c"}, pairless: []string{"c"}}
	before, kinds := r.plan(t), map[string]bool{}
	r.set = []string{"judge.width=9", "judge.order=3"}
	for i, step := range r.plan(t) {
		if kinds[step.Kind] = true; isJudging(step) == (step.ID == before[i].ID) {
			t.Errorf("%s became %s", before[i].ID, step.ID)
		}
	}
	if !kinds["judge"] || !kinds["redraft"] {
		t.Errorf("the plan has only %v", kinds)
	}
}

func TestWhichStagesAChangeMakesNew(t *testing.T) {
	capped := []string{"train.max_time=1m"}
	for name, c := range map[string]struct {
		before, after recipe
		want          string
	}{
		"another run":     {after: recipe{runID: "other", set: []string{"threads=1", "device=cpu"}}},
		"another test":    {after: recipe{testText: "y"}},
		"unused text":     {after: recipe{unpaired: []string{"a", "b"}, set: []string{"semi.noise=0.3"}}},
		"a new style":     {after: recipe{styles: []string{"c"}}, want: "agent a-to-c, score agent a-to-c, select a-to-c"},
		"another beam":    {after: recipe{set: []string{"decode.beam=3"}}, want: "score agent a-to-b, select a-to-b"},
		"another seed":    {after: recipe{set: []string{"seed=2"}}, want: "agent a-to-b, score agent a-to-b, select a-to-b"},
		"a cap, unshared": {recipe{set: capped}, recipe{runID: "other", set: capped}, "agent a-to-b, score agent a-to-b, select a-to-b"},
		"another k":       {recipe{preset: "mast", styles: []string{"c"}}, recipe{preset: "mast", styles: []string{"c"}, set: []string{"sos.k=1"}}, "neighbours a"},
		"a third style, which only c chooses": {
			recipe{preset: "mast", styles: []string{"c"}, chosen: [][]int{{1}, {0}}},
			recipe{preset: "mast", styles: []string{"c", "d"}, chosen: [][]int{{1}, {2}, {0}}},
			"agent a-to-d, score agent a-to-d, classifier b d, classifier c d, neighbours a, " +
				"controller a-to-c, score mat a-to-c, select a-to-c, controller a-to-d, score mat a-to-d, select a-to-d",
		},
	} {
		var fresh []string
		before := c.before.plan(t)
		for _, stage := range c.after.plan(t) {
			if !slices.ContainsFunc(before, func(old pipeline.Step) bool { return old.ID == stage.ID }) && !isJudging(stage) {
				fresh = append(fresh, stage.Name)
			}
		}
		if got := strings.Join(fresh, ", "); got != c.want {
			t.Errorf("%s makes %q new, want %q", name, got, c.want)
		}
	}
}

func TestTheDefaultDoesWhatTheDataAllows(t *testing.T) {
	for want, r := range map[string]recipe{
		"base select":                              {unpaired: []string{"a"}},
		"base agent classifier neighbours":         {styles: []string{"c"}},
		"base reverse back-translate agent select": {unpaired: []string{"b"}},
	} {
		var kinds []string
		r.preset = "default"
		for _, step := range r.plan(t) {
			if step.Kind != "score" && !isJudging(step) {
				kinds = append(kinds, step.Kind)
			}
		}
		if got := strings.Join(slices.Compact(kinds), " "); got != want {
			t.Errorf("%+v plans %q, want %q", r, got, want)
		}
	}
}
