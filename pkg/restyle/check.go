package restyle

import (
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/metric"
	"restyle/pkg/run"
	"restyle/pkg/text"
)

// Findings is what train makes of some data.
type Findings struct {
	Styles []string       `json:"styles"`
	Unit   string         `json:"unit"`
	Tasks  []TaskFindings `json:"tasks"`
	Notes  []string       `json:"notes"` // what is left out and why, and what looks wrong
}

// TaskFindings describes one task's data, as it will be trained on.
type TaskFindings struct {
	corpus.Direction
	Rows     map[corpus.Split]int `json:"rows"`
	Unpaired [2]int               `json:"unpaired"`  // lines of the source's style, and of the target's
	Tokens   [2]Lengths           `json:"tokens"`    // of the same two sides
	CopyBLEU *float64             `json:"copy_bleu"` // on dev, or else on the pairs; nil with no references
}

// Lengths are in tokens.
type Lengths struct {
	Median  int `json:"median"`
	Longest int `json:"longest"`
}

// Check reads and splits data as Train would, and trains nothing. It reads t's data and settings.
func Check(t Training) (Findings, error) {
	if err := t.Settings.Check(); err != nil {
		return Findings{}, err
	}
	c, _, err := t.readData()
	if err != nil {
		return Findings{}, err
	}
	return findings(c, t.Settings), nil
}

// readData also settles the unit in t's settings.
func (t *Training) readData() (c *corpus.Corpus, tasks []corpus.Direction, err error) {
	if c, err = corpus.Read(slices.Concat(t.Data, t.BaseData), t.Settings.Data, t.Prose...); err != nil {
		return nil, nil, err
	}
	inspect(c, t.Settings)
	data := &t.Settings.Data
	begun, err := run.Open(t.Folder)
	if goesOn := t.Folder != "" && err == nil; goesOn && begun.Cohort.Settings["data.unit"] == nil {
		data.Unit = config.Paragraph // it began before units, with its rows whole
	} else {
		if goesOn && data.Unit == "auto" { // whose rule may have changed since
			data.Unit = begun.Settings.Data.Unit
		}
		data.Unit = c.Unit(*data)
		c.Divide(*data)
	}
	tasks, err = prepare(c, t.Settings, nil, nil)
	return c, tasks, err
}

func inspect(c *corpus.Corpus, s config.Settings) {
	rules, _ := s.Decode.Rules() // the settings have been checked
	c.Inspect(rules)
}

func findings(c *corpus.Corpus, s config.Settings) Findings {
	const mostScored = 2000
	f := Findings{Styles: c.Styles(), Unit: s.Data.Unit, Notes: append([]string{}, c.Notes...)}
	unpaired := map[string]Lengths{}
	for _, task := range c.Tasks {
		own, pairs := TaskFindings{Direction: task.Direction, Rows: map[corpus.Split]int{}}, task.Rows[corpus.Train]
		for _, split := range corpus.Splits {
			own.Rows[split] = len(task.Rows[split])
		}
		own.Tokens = [2]Lengths{lengthsOf(corpus.Sources(pairs)), lengthsOf(corpus.Targets(pairs))}
		for side, style := range []string{task.From, task.To} {
			if own.Unpaired[side] = len(c.Unpaired[style]); len(pairs) > 0 {
				continue
			} else if unpaired[style] == (Lengths{}) {
				unpaired[style] = lengthsOf(c.Unpaired[style])
			}
			own.Tokens[side] = unpaired[style]
		}
		for _, rows := range [][]corpus.Row{task.Rows[corpus.Dev], pairs} {
			if rows = corpus.Sample(rows, mostScored); corpus.References(rows) != nil && own.CopyBLEU == nil {
				own.CopyBLEU = new(metric.BLEU(corpus.Sources(rows), corpus.References(rows), metric.Options{Tokenizer: metric.Auto}))
			}
		}
		f.Tasks = append(f.Tasks, own)
	}
	return f
}

func lengthsOf(lines []string) Lengths {
	if len(lines) == 0 {
		return Lengths{}
	}
	lengths := make([]int, len(lines))
	for i, line := range lines {
		lengths[i] = len(text.Tokenize(line))
	}
	slices.Sort(lengths)
	return Lengths{lengths[len(lengths)/2], lengths[len(lengths)-1]}
}
