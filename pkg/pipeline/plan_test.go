package pipeline_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

type recipe struct {
	runID, testText string
	styles, set     []string
}

func (r recipe) plan(t *testing.T) []run.Stage {
	settings, err := config.Load([]string{"atts2s"}, r.set)
	if err != nil {
		t.Fatal(err)
	}
	c, planned := &corpus.Corpus{}, &run.Run{Settings: settings}
	for _, style := range append([]string{"b"}, r.styles...) {
		rows := map[corpus.Split][]corpus.Row{corpus.Train: {{Source: "x", References: []string{style}}}, corpus.Test: {{Source: r.testText}}}
		task := &corpus.Task{Direction: corpus.Direction{From: "a", To: style}, Rows: rows}
		c.Tasks, planned.Tasks = append(c.Tasks, task), append(planned.Tasks, task.Direction)
	}
	data := pipeline.NewData(c)
	planned.ID, planned.Data = r.runID, data.Parts
	return pipeline.Plan(planned, data)
}

func TestWhichStagesAChangeMakesNew(t *testing.T) {
	capped := []string{"train.max_time=1m"}
	for name, c := range map[string]struct {
		before, after recipe
		want          []string
	}{
		"another run":     {after: recipe{runID: "other", set: []string{"threads=1", "device=cpu"}}},
		"a new style":     {after: recipe{styles: []string{"c"}}, want: []string{"corpus", "agent a-to-c", "select a-to-c"}},
		"another test":    {after: recipe{testText: "y"}, want: []string{"corpus"}},
		"another beam":    {after: recipe{set: []string{"decode.beam=3"}}, want: []string{"select a-to-b"}},
		"another seed":    {after: recipe{set: []string{"seed=2"}}, want: []string{"agent a-to-b", "select a-to-b"}},
		"a base":          {after: recipe{set: []string{"base.method=joint"}}, want: []string{"base", "agent a-to-b", "select a-to-b"}},
		"a cap, unshared": {recipe{set: capped}, recipe{runID: "other", set: capped}, []string{"agent a-to-b", "select a-to-b"}},
	} {
		var fresh []string
		before := c.before.plan(t)
		for _, stage := range c.after.plan(t) {
			if !slices.ContainsFunc(before, func(old run.Stage) bool { return old.ID == stage.ID }) {
				fresh = append(fresh, stage.Name)
			}
		}
		if diff := cmp.Diff(c.want, fresh); diff != "" {
			t.Error(name, diff)
		}
	}
}
