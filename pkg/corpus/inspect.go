package corpus

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"restyle/pkg/protect"
	"restyle/pkg/text"
)

// place is where a row was read.
type place struct {
	path string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s, line %d", p.path, p.line) }

// Inspect notes what looks wrong in a corpus that is still as it was read. It changes nothing else.
func (c *Corpus) Inspect(rules protect.Rules) {
	for _, task := range c.Tasks {
		c.noteRepeats(task)
		c.noteLeaks(task)
		if len(task.Rows[Train]) == 0 {
			continue
		}
		words := map[Split][]pairWords{}
		for split, rows := range task.Rows {
			words[split] = wordsOf(rows)
		}
		habits := habitsOf(words[Train])
		for _, split := range Splits {
			c.noteRows(task, split, shifted(words[split]), "looks shifted: the target matches a neighbouring line's source far better than its own")
			c.noteRows(task, split, habits.swapped(words[split], split == Train), "looks swapped: the source reads like "+task.To+", and the target like "+task.From)
		}
		if habits.leaning(c.Unpaired[task.From]) > 0 && habits.leaning(c.Unpaired[task.To]) < 0 {
			c.notef("%s looks swapped: its sources read like the unpaired text of %s, and its targets like that of %s", task, task.To, task.From)
		}
		if rules.Released&protect.Numbers == 0 {
			c.noteNumbers(task)
		}
	}
	for _, style := range slices.Sorted(maps.Keys(c.Unpaired)) {
		lines := c.Unpaired[style]
		if repeats := repeated(len(lines), func(i int) Fingerprint { return FingerprintOf(lines[i]) }); repeats != nil {
			c.notef("%s: %s of the unpaired text repeat earlier ones, and are kept", style, text.Count(len(repeats), "line"))
		}
	}
}

func (c *Corpus) noteRows(task *Task, split Split, rows []int, finding string) {
	if len(rows) > 0 {
		c.notef("%s: %s %s (%s in all)", task.places[split][rows[0]], task, finding, text.Count(len(rows), string(split)+" row"))
	}
}

func where(count int, holds func(i int) bool) (indices []int) {
	for i := range count {
		if holds(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

func repeated[K comparable](count int, key func(i int) K) []int {
	seen := map[K]int{}
	return where(count, func(i int) bool {
		k := key(i)
		seen[k]++
		return seen[k] > 1
	})
}

func (c *Corpus) noteRepeats(task *Task) {
	for _, split := range Splits {
		rows := task.Rows[split]
		c.noteRows(task, split, repeated(len(rows), func(i int) (pair [2]Fingerprint) {
			copy(pair[:], rows[i].Sides())
			return pair
		}), "has a duplicate of an earlier row, which is kept")
	}
}

func (c *Corpus) noteLeaks(task *Task) {
	if len(task.Rows[Dev])+len(task.Rows[Test]) == 0 {
		return
	}
	learnt := map[Fingerprint]bool{}
	for _, row := range task.Rows[Train] {
		learnt[FingerprintOf(row.Source)] = true
	}
	for _, split := range []Split{Dev, Test} {
		rows := task.Rows[split]
		c.noteRows(task, split, where(len(rows), func(i int) bool { return learnt[FingerprintOf(rows[i].Source)] }),
			"has a source that is also in training, which flatters its scores")
	}
}

func (c *Corpus) noteNumbers(task *Task) {
	const notable = 0.02
	rows := task.Rows[Train]
	changing := where(len(rows), func(i int) bool { return protect.ChangesNumbers(rows[i].Source, rows[i].References[0]) })
	if float64(len(changing)) > notable*float64(len(rows)) {
		c.noteRows(task, Train, changing, "changes a number, which no rewrite will unless decode.release has numbers")
	}
}

// pairWords is the words of a row's source and of its first reference.
type pairWords [2][]string

func wordsOf(rows []Row) []pairWords {
	all, known := make([]pairWords, len(rows)), text.NewVocabulary[string]()
	for i, row := range rows {
		for side, line := range append([]string{row.Source}, row.References[:min(1, len(row.References))]...) {
			for word := range setOf(text.Tokenize(line)) {
				id := known.Add(word)
				all[i][side] = append(all[i][side], known.Entries()[id]) // one copy of each
			}
			slices.Sort(all[i][side])
		}
	}
	return all
}

func has(words []string, word string) bool {
	_, found := slices.BinarySearch(words, word)
	return found
}

// shifted lists the rows of runs in which each target shares far more with a source a fixed few lines away.
func shifted(rows []pairWords) (found []int) {
	const furthest, leastRun, margin = 3, 3, 0.15
	dice := func(a, b []string) float64 {
		shared := 0
		for _, word := range a {
			if has(b, word) {
				shared++
			}
		}
		return 2 * float64(shared) / float64(max(1, len(a)+len(b)))
	}
	own, flagged := make([]float64, len(rows)), make([]bool, len(rows))
	for i, row := range rows {
		own[i] = dice(row[0], row[1])
	}
	for offset := -furthest; offset <= furthest; offset++ {
		for i, run := max(0, -offset), 0; i < min(len(rows), len(rows)-offset) && offset != 0; i++ {
			if run++; own[i] > 1-2*margin || dice(rows[i+offset][0], rows[i][1]) < own[i]+margin {
				run = 0
			}
			for back := 0; run >= leastRun && back < leastRun; back++ {
				flagged[i-back] = true
			}
		}
	}
	return where(len(rows), func(i int) bool { return flagged[i] })
}

// habits counts how often the pairs remove and add each word.
type habits map[string][2]int

func (p pairWords) changes(each func(word string, side int)) {
	for side, words := range p {
		for _, word := range words {
			if p[1] != nil && !has(p[1-side], word) {
				each(word, side)
			}
		}
	}
}

func habitsOf(rows []pairWords) habits {
	h := habits{}
	for _, row := range rows {
		row.changes(func(word string, side int) {
			counts := h[word]
			counts[side]++
			h[word] = counts
		})
	}
	return h
}

// odds is the log-odds that a word belongs to the target.
func odds(counts [2]int) float64 { return math.Log(float64(counts[1]+1) / float64(counts[0]+1)) }

// swapped lists the rows whose changes go clearly against the habits, less their own part in those if they were counted.
func (h habits) swapped(rows []pairWords, counted bool) []int {
	const leastEvidence, leastEach = 6, 1
	return where(len(rows), func(i int) bool {
		var against [2]float64
		changes := 0
		rows[i].changes(func(word string, side int) {
			counts := h[word]
			if changes++; counted {
				counts[side]--
			}
			against[side] += float64(1-2*side) * odds(counts)
		})
		return min(against[0], against[1]) > leastEach && against[0]+against[1] > max(leastEvidence, 0.5*float64(changes))
	})
}

// leaning is above 0 if lines read more like the targets than the sources.
func (h habits) leaning(lines []string) (total float64) {
	const sampled, telling = 2000, 1.5
	for _, line := range lines[:min(len(lines), sampled)] {
		for word := range setOf(text.Tokenize(line)) {
			if evidence := odds(h[word]); math.Abs(evidence) > telling {
				total += evidence
			}
		}
	}
	return total
}
