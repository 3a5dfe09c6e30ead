package corpus

import (
	"maps"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/text"
)

// splitAt gives each split a fixed range of positions, so that no other row or missing set can move a row.
func splitAt(position float64, settings config.Data) Split {
	switch {
	case position < settings.DevShare:
		return Dev
	case position < settings.DevShare+settings.TestShare:
		return Test
	case position >= 1-settings.Reserve:
		return Reserved
	default:
		return Train
	}
}

// The automatic reserve is this share of a task's pairs, but about this many at most.
const reservedShare, mostReserved = 0.1, 400

func (c *Corpus) cut(settings config.Data, earlier []*Task) {
	sources, sides, reserved := map[Fingerprint]bool{}, map[Fingerprint]bool{}, map[Fingerprint]bool{}
	taken := map[string]bool{} // from unpaired text
	barFromPairs := func(held map[Split][]Row) {
		for split, rows := range held {
			for _, row := range rows {
				sources[FingerprintOf(row.Source)] = true
				for _, side := range row.Sides() {
					reserved[side] = reserved[side] || split == Reserved
				}
			}
		}
	}
	for _, task := range c.Tasks {
		pairs, own := len(task.Rows[Train]), settings
		if own.Reserve < 0 {
			own.Reserve = min(reservedShare, mostReserved/float64(pairs))
		}
		task.borrow(earlier)
		held := task.cut(c.Unpaired[task.From], own)
		for _, line := range Sources(slices.Concat(held[Dev], held[Test])) {
			taken[line] = taken[line] || pairs == 0
		}
		barFromPairs(held)
		if pairs > 0 && len(task.Rows[Train]) == 0 {
			c.notef("%s has only %s, and the cut for dev and test took them all", task, text.Count(pairs, "pair"))
		}
	}
	for _, task := range c.Tasks {
		task.borrow(c.Tasks)
	}
	for style, lines := range c.Unpaired { // the cut itself needs no note
		c.Unpaired[style] = slices.DeleteFunc(lines, func(line string) bool { return taken[line] })
	}
	for _, task := range earlier {
		barFromPairs(task.Rows)
	}
	for _, task := range slices.Concat(c.Tasks, earlier) {
		for _, row := range slices.Concat(task.Rows[Reserved], task.Rows[Dev], task.Rows[Test]) {
			for _, side := range row.Sides() {
				sides[side] = true
			}
			for _, line := range append([]string{row.Source}, row.References...) {
				for _, sentence := range text.Sentences(line) {
					sides[FingerprintOf(sentence)] = sides[FingerprintOf(sentence)] || settings.Unit == config.Sentence
				}
			}
		}
	}
	// A target may be shared by many sources, so only held-out sources bar a pair. Reserved pairs bar both sides.
	for _, task := range c.Tasks {
		c.drop(task, "shared a text with a held-out pair", func(row Row) bool {
			return slices.ContainsFunc(row.Sides(), func(side Fingerprint) bool { return sources[side] || reserved[side] })
		})
	}
	c.dropUnpaired("matched a held-out row", func(line string) bool { return sides[FingerprintOf(line)] })
}

// cut moves rows out of the training pairs or, with no pairs, copies them from the source's unpaired text.
func (t *Task) cut(unpaired []string, settings config.Data) (held map[Split][]Row) {
	held, paired := map[Split][]Row{}, len(t.Rows[Train]) > 0
	rows := t.Rows[Train]
	if !paired {
		rows = WithoutReferences(unpaired)
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool {
		split := splitAt(FingerprintOf(row.Source).Position(), settings)
		missing := split != Train && len(t.Rows[split]) == 0 && (paired || split != Reserved)
		if missing {
			held[split] = append(held[split], row)
		}
		return missing
	})
	if paired {
		t.Rows[Train] = rows
	}
	maps.Copy(t.Rows, held)
	return held
}

// borrow gives a task with no pairs any dev or test set that it lacks, from another task's held-out text of its
// source style.
func (t *Task) borrow(others []*Task) {
	for _, other := range others {
		for _, split := range []Split{Dev, Test} {
			if len(t.Rows[Train]) > 0 || len(t.Rows[split]) > 0 {
				continue
			}
			switch t.From {
			case other.From:
				t.Rows[split] = WithoutReferences(Sources(other.Rows[split]))
			case other.To:
				t.Rows[split] = WithoutReferences(Targets(other.Rows[split]))
			}
		}
	}
}

func (c *Corpus) dropLong(maxTokens int) {
	reason := "had more than data.max_tokens (" + text.Number(maxTokens) + ") tokens"
	for _, task := range c.Tasks {
		c.drop(task, reason, func(row Row) bool {
			return tooLong(row.Source, maxTokens) || tooLong(row.References[0], maxTokens)
		})
	}
	c.dropUnpaired(reason, func(line string) bool { return tooLong(line, maxTokens) })
}

func (c *Corpus) dropUnpaired(reason string, unfit func(line string) bool) {
	var counts []string
	for _, style := range slices.Sorted(maps.Keys(c.Unpaired)) {
		before := len(c.Unpaired[style])
		c.Unpaired[style] = slices.DeleteFunc(c.Unpaired[style], unfit)
		if dropped := before - len(c.Unpaired[style]); dropped > 0 {
			counts = append(counts, text.Number(dropped)+" of "+style)
		}
	}
	if len(counts) > 0 {
		c.notef("left out unpaired lines that %s: %s", reason, strings.Join(counts, ", "))
	}
}

func (c *Corpus) drop(task *Task, reason string, unfit func(Row) bool) {
	before := len(task.Rows[Train])
	task.Rows[Train] = slices.DeleteFunc(task.Rows[Train], unfit)
	if dropped := before - len(task.Rows[Train]); dropped > 0 {
		c.notef("%s: left out %s that %s", task, text.Count(dropped, "training pair"), reason)
	}
}
