package corpus

import (
	"slices"
	"strings"

	"restyle/pkg/fault"
)

// Join fits a corpus to a run's tasks. Its styles take the run's names where only a corpus/ prefix differs, and
// it loses the tasks that the run has, and the text that only they need.
func (c *Corpus) Join(earlier []Direction) error {
	var known []string
	for _, d := range earlier {
		known = append(known, d.From, d.To)
	}
	slices.Sort(known)
	names := map[string]string{}
	for _, style := range c.Styles() {
		same := slices.DeleteFunc(slices.Compact(slices.Clone(known)), func(k string) bool { return !IsNamed(k, style) && !IsNamed(style, k) })
		switch {
		case len(same) == 0 || slices.Contains(same, style):
			names[style] = style
		case len(same) == 1:
			names[style] = same[0]
		default:
			return fault.Inputf("the style %s could be the run's %s: repeat the --data of its train command, with the new tasks in it", style, strings.Join(same, " or "))
		}
	}
	joined := newCorpus()
	var had []string
	for _, task := range c.Tasks {
		d := Direction{names[task.From], names[task.To]}
		if slices.Contains(earlier, d) {
			had = append(had, d.String())
			continue
		} else if slices.Contains(Directions(joined.Tasks), d) {
			return fault.Inputf("the data has the task %s twice: name one corpus for it", d)
		}
		joined.Tasks = append(joined.Tasks, &Task{d, task.Rows})
		for _, style := range []string{task.From, task.To} {
			joined.Unpaired[names[style]], joined.Judge[names[style]] = c.Unpaired[style], c.Judge[style]
		}
	}
	if joined.Notes = c.Notes; len(had) > 0 && len(joined.Tasks) == 0 {
		return fault.Inputf("the run already has %s, and the data has no other task: to change a task, train a new run", strings.Join(had, ", "))
	} else if len(had) > 0 {
		joined.notef("left out the tasks that the run already has: %s", strings.Join(had, ", "))
	}
	*c = *joined
	return nil
}
