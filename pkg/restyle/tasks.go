package restyle

import (
	"maps"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
)

// prepare splits a corpus that is to join earlier tasks, of which some have pairs. It lists the corpus's tasks that
// can be trained, and notes the others.
func prepare(c *corpus.Corpus, s config.Settings, earlier []*corpus.Task, earlierPaired []corpus.Direction) (tasks []corpus.Direction, err error) {
	hadPairs := corpus.Paired(c.Tasks)
	if styles := c.Styles(); len(c.Tasks) == 0 && len(styles) == 1 {
		return nil, fault.Inputf("the data has only one style, %s, and rewriting needs two: put a second STYLE.txt beside it, or add a --style", styles[0])
	} else if hadPairs == nil && s.Unpaired.Method == "none" {
		return nil, fault.Inputf("the data has no training pairs, and these settings learn from pairs only (unpaired.method is none): " +
			"give a table with a column for each style or a folder FROM-to-TO with train.FROM.txt and train.TO.txt, or leave out the preset")
	}
	for _, task := range c.Tasks {
		if !slices.Contains(hadPairs, task.Direction) && s.Unpaired.Method != "none" && sameText(c.Unpaired[task.From], c.Unpaired[task.To]) {
			return nil, fault.Inputf("the styles %s and %s have the same text, so there is no difference to learn: check their files", task.From, task.To)
		}
	}
	if s.Data.Reserve < 0 && !pipeline.Reserves(s, slices.Concat(hadPairs, earlierPaired)) {
		s.Data.Reserve = 0
	}
	c.Prepare(s.Data, earlier)
	paired := append(corpus.Paired(c.Tasks), earlierPaired...)
	lacksText := func(style string) bool {
		return len(c.Unpaired[style]) == 0 && !slices.ContainsFunc(paired, func(d corpus.Direction) bool { return d.From == style || d.To == style })
	}
	for _, task := range c.Tasks {
		styles := []string{task.From, task.To}
		switch bare := slices.IndexFunc(styles, lacksText); {
		case len(task.Rows[corpus.Train]) > 0 || bare < 0 && s.Unpaired.Method != "none":
			tasks = append(tasks, task.Direction)
		case bare >= 0:
			c.Notes = append(c.Notes, task.String()+" is left out: it has no training pairs, and "+styles[bare]+" has no text to learn from")
		default:
			c.Notes = append(c.Notes, task.String()+" is left out: it has no training pairs")
		}
	}
	if tasks == nil && len(c.Notes) == 0 {
		return nil, fault.Inputf("the data has no task: each corpus needs two styles or more")
	} else if tasks == nil {
		return nil, fault.Inputf("the data has no task that can be trained (%s)", c.Notes[0])
	}
	return tasks, nil
}

// divide tells the run's own tasks from those of the base's data.
func (t Training) divide(tasks []corpus.Direction) (own, base []corpus.Direction, err error) {
	for _, task := range tasks {
		if slices.ContainsFunc(t.BaseData, func(path string) bool { return strings.HasPrefix(task.From, corpus.Name(path)+"/") }) {
			base = append(base, task)
		} else {
			own = append(own, task)
		}
	}
	if s := t.Settings.Base; len(t.BaseData) > 0 && s.Method == "none" && s.Pretrain == "none" {
		return nil, nil, fault.Inputf("--base-data is for a base, and these settings train none: set base.method or base.pretrain")
	} else if own == nil || len(t.Data)+len(t.Prose) == 0 {
		return nil, nil, fault.Inputf("only --base-data has a task that can be trained: name the run's own with --data")
	}
	return own, base, nil
}

func sameText(a, b []string) bool {
	sets := [2]map[string]bool{{}, {}}
	for i, lines := range [][]string{a, b} {
		for _, line := range lines {
			sets[i][line] = true
		}
	}
	return len(a) > 0 && maps.Equal(sets[0], sets[1])
}
