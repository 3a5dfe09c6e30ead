// Package corpus reads folders and tables into styles and tasks, and splits them into train, dev and test.
package corpus

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/table"
	"restyle/pkg/text"
)

// Split names one part of a task's rows.
type Split string

// The splits. Reserved pairs are kept from all agents, for what is fitted on top of them.
const (
	Train    Split = "train"
	Reserved Split = "reserved"
	Dev      Split = "dev"
	Test     Split = "test"
)

// Splits lists them all.
var Splits = []Split{Train, Reserved, Dev, Test}

// Direction is an ordered pair of styles.
type Direction struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (d Direction) String() string { return d.From + "-to-" + d.To }

// Reverse is the other direction.
func (d Direction) Reverse() Direction { return Direction{d.To, d.From} }

// Styles lists the two in the order of their names, which both directions share.
func (d Direction) Styles() [2]string { return [2]string{min(d.From, d.To), max(d.From, d.To)} }

// Task is the rows of one direction.
type Task struct {
	Direction
	Rows map[Split][]Row

	places map[Split][]place // of the rows as they were read
}

func (t *Task) add(split Split, row Row, at place) {
	t.Rows[split], t.places[split] = append(t.Rows[split], row), append(t.places[split], at)
}

// Corpus is everything that was read.
type Corpus struct {
	Tasks    []*Task
	Unpaired map[string][]string // by style
	Judge    map[string][]string // by style
	Notes    []string            // what was left out and why, and what looks wrong
	Untasked []string            // the styles of prose, and of folders that name no tasks
}

func newCorpus() *Corpus {
	return &Corpus{Unpaired: map[string][]string{}, Judge: map[string][]string{}}
}

// Load reads corpora, and prepares them for training.
func Load(paths []string, settings config.Data) (*Corpus, error) {
	c, err := Read(paths, settings)
	if err != nil {
		return nil, err
	}
	c.Prepare(settings, nil)
	return c, nil
}

// Prepare cuts missing dev and test sets, and the reserved pairs, from the training data. It keeps their text
// out of training, and also that of earlier tasks which the corpus is to join.
func (c *Corpus) Prepare(settings config.Data, earlier []*Task) {
	c.dropLong(settings.MaxTokens)
	c.cut(settings, earlier)
	c.sample(settings.Sample)
}

// Read reads corpora as they are. With several, each style is named corpus/style.
func Read(paths []string, settings config.Data, prose ...Prose) (*Corpus, error) {
	if len(paths)+len(prose) == 0 {
		return nil, fault.Inputf("no data: name a corpus folder or a table with --data, or prose with --style")
	}
	all, named := newCorpus(), map[string]string{}
	for _, path := range paths {
		c, err := readOne(path, settings)
		if err != nil {
			return nil, err
		}
		prefix := ""
		if len(paths) > 1 {
			prefix = Name(path) + "/"
		}
		if other, taken := named[prefix]; taken {
			return nil, fault.Inputf("%s and %s would both be the corpus %q: rename one", other, path, Name(path))
		}
		named[prefix] = path
		all.merge(c, prefix)
	}
	for _, p := range prose {
		if err := all.addProse(p); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all.Tasks, func(a, b *Task) int { return strings.Compare(a.String(), b.String()) })
	return all, nil
}

func readOne(path string, settings config.Data) (*Corpus, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fault.Inputf("cannot read the data: %w", err)
	}
	c := newCorpus()
	if info.IsDir() {
		err = c.readFolder(path)
	} else {
		err = c.readTable(path, settings)
	}
	if err != nil {
		return nil, err
	}
	if len(c.Unpaired) == 0 && !slices.ContainsFunc(c.Tasks, func(t *Task) bool { return len(t.Rows) > 0 }) {
		return nil, fault.Inputf("%s holds no text: a corpus is a table, or a folder of STYLE.txt files and FROM-to-TO folders", path)
	}
	return c, nil
}

// Name is the prefix that a corpus gives its styles when there are several.
func Name(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if table.Is(path) {
		return text.Stem(path)
	}
	return filepath.Base(path)
}

func (c *Corpus) merge(other *Corpus, prefix string) {
	for _, task := range other.Tasks {
		c.Tasks = append(c.Tasks, &Task{Direction{prefix + task.From, prefix + task.To}, task.Rows, task.places})
	}
	for style, lines := range other.Unpaired {
		c.Unpaired[prefix+style] = lines
	}
	for style, lines := range other.Judge {
		c.Judge[prefix+style] = lines
	}
	for _, style := range other.Untasked {
		c.Untasked = append(c.Untasked, prefix+style)
	}
	c.Notes = append(c.Notes, other.Notes...)
}

// Styles lists every style that has text or a task.
func (c *Corpus) Styles() []string {
	styles := slices.Collect(maps.Keys(c.Unpaired))
	for _, task := range c.Tasks {
		styles = append(styles, task.From, task.To)
	}
	slices.Sort(styles)
	return slices.Compact(styles)
}

func (c *Corpus) addTask(from, to string) *Task {
	task := &Task{Direction{from, to}, map[Split][]Row{}, map[Split][]place{}}
	c.Tasks = append(c.Tasks, task)
	return task
}

func (c *Corpus) notef(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// Directions lists the tasks' directions.
func Directions(tasks []*Task) (directions []Direction) {
	for _, task := range tasks {
		directions = append(directions, task.Direction)
	}
	return directions
}

// Paired lists the directions of the tasks that have training pairs.
func Paired(tasks []*Task) []Direction {
	return Directions(slices.DeleteFunc(slices.Clone(tasks), func(t *Task) bool { return len(t.Rows[Train]) == 0 }))
}
