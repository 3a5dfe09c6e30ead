package corpus

import (
	"slices"
	"strings"

	"restyle/pkg/fault"
)

// Join fits a corpus to a run's tasks. Its styles take the run's names where only a corpus/ prefix differs, and
// it loses the tasks that the run has, and the text that only they need. A new style of a folder that names no tasks
// gets one to and from each of the partners, or else each of the run's styles.
func (c *Corpus) Join(earlier []Direction, partners []string) error {
	var known []string
	for _, d := range earlier {
		known = append(known, d.From, d.To)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	names := map[string]string{}
	for _, style := range c.Styles() {
		same := slices.DeleteFunc(slices.Clone(known), func(k string) bool { return !IsNamed(k, style) && !IsNamed(style, k) })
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
	moved := map[string]bool{}
	for _, task := range c.Tasks {
		d := Direction{names[task.From], names[task.To]}
		if slices.Contains(earlier, d) {
			had = append(had, d.String())
			continue
		} else if slices.Contains(Directions(joined.Tasks), d) {
			return fault.Inputf("the data has the task %s twice: name one corpus for it", d)
		}
		joined.Tasks = append(joined.Tasks, &Task{d, task.Rows, task.places})
		for _, style := range []string{task.From, task.To} {
			if name := names[style]; !moved[style] { // several corpora's may be one of the run's
				moved[style] = true
				joined.Unpaired[name], joined.Judge[name] = append(joined.Unpaired[name], c.Unpaired[style]...), append(joined.Judge[name], c.Judge[style]...)
			}
		}
	}
	if err := joined.addImplied(c, names, known, partners); err != nil {
		return err
	}
	if joined.Notes = c.Notes; len(had) > 0 && len(joined.Tasks) == 0 {
		return fault.Inputf("the run already has %s, and the data has no other task: to change a task, train a new run", strings.Join(had, ", "))
	} else if len(had) > 0 {
		joined.notef("left out the tasks that the run already has: %s", strings.Join(had, ", "))
	}
	*c = *joined
	return nil
}

// addImplied adds the tasks between the new styles of a corpus that was read and the known styles of a run.
func (c *Corpus) addImplied(read *Corpus, names map[string]string, known, partners []string) error {
	chosen := slices.Clone(known)
	if len(partners) > 0 {
		chosen = nil
	}
	for _, name := range partners {
		same := Named(known, name)
		if len(same) != 1 {
			return fault.Inputf("--with %s must name one of the run's styles: %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, same[0])
	}
	for _, style := range read.Untasked {
		if slices.Contains(known, names[style]) {
			continue
		}
		c.Unpaired[style], c.Judge[style] = read.Unpaired[style], read.Judge[style]
		for _, partner := range chosen {
			for _, d := range []Direction{{style, partner}, {partner, style}} {
				if !slices.Contains(Directions(c.Tasks), d) {
					c.addTask(d.From, d.To)
				}
			}
		}
	}
	return nil
}
