package corpus

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

const taskSeparator = "-to-"

// JudgeFolder holds the text that a corpus keeps for the judges.
const JudgeFolder = "judge"

func (c *Corpus) readFolder(folder string) error {
	files, folders, err := list(folder)
	if err != nil {
		return err
	}
	if err := readStyles(folder, files, c.Unpaired); err != nil {
		return err
	}
	for _, name := range folders {
		path := filepath.Join(folder, name)
		files, _, err := list(path)
		switch {
		case name != JudgeFolder && !strings.Contains(name, taskSeparator):
			c.notef("%s is ignored: a task's folder is named FROM-to-TO", path)
			continue
		case err != nil:
		case name == JudgeFolder:
			err = readStyles(path, files, c.Judge)
		default:
			err = c.readTask(path, files)
		}
		if err != nil {
			return err
		}
	}
	if len(c.Tasks) == 0 {
		c.Untasked = c.Styles()
		for _, from := range c.Untasked {
			for _, to := range c.Untasked {
				if from != to {
					c.addTask(from, to)
				}
			}
		}
	}
	return nil
}

// list gives the names of a folder's .txt files, without that ending, and of its folders. It follows links.
func list(folder string) (stems, folders []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, fault.Inputf("cannot read the data: %w", err)
	}
	for _, entry := range entries {
		name := entry.Name()
		info, err := os.Stat(filepath.Join(folder, name))
		stem, isText := strings.CutSuffix(name, ".txt")
		switch {
		case strings.HasPrefix(name, "."):
		case err == nil && info.IsDir():
			folders = append(folders, name)
		case isText:
			stems = append(stems, stem)
		}
	}
	return stems, folders, nil
}

func readStyles(folder string, styles []string, into map[string][]string) error {
	for _, style := range styles {
		lines, err := text.ReadLines(filepath.Join(folder, style+".txt"))
		if err != nil {
			return err
		}
		for _, line := range lines {
			if line = strings.TrimSpace(line); line != "" {
				into[style] = append(into[style], line)
			}
		}
	}
	return nil
}

func (c *Corpus) readTask(folder string, stems []string) error {
	from, to := splitTaskName(filepath.Base(folder), stems)
	if from == "" || to == "" || from == to {
		return fault.Inputf("%s: a task's folder is named FROM-to-TO, with two different styles", folder)
	}
	task := c.addTask(from, to)
	unread := map[string]bool{}
	for _, stem := range stems {
		unread[stem] = true
	}
	columns := map[Split][]string{}
	for _, split := range []Split{Train, Dev, Test} {
		// The source, the target, and further references from 2.
		stem := string(split) + "." + from
		for number := 1; unread[stem]; number++ {
			delete(unread, stem)
			columns[split] = append(columns[split], filepath.Join(folder, stem+".txt"))
			if stem = string(split) + "." + to; number > 1 {
				stem += "." + strconv.Itoa(number)
			}
		}
	}
	if stray := slices.Sorted(maps.Keys(unread)); len(stray) > 0 {
		return fault.Inputf("%s does not fit: a task's files are SPLIT.%s.txt, with SPLIT.%s.txt, SPLIT.%[3]s.2.txt and so on beside it, "+
			"where SPLIT is train, dev or test", filepath.Join(folder, stray[0]+".txt"), from, to)
	}
	if len(columns[Train]) == 1 {
		return fault.Inputf("%s has no train.%s.txt beside it: pairs need both files", columns[Train][0], to)
	}
	for _, split := range []Split{Train, Dev, Test} {
		if err := c.readSplit(task, split, columns[split]); err != nil {
			return err
		}
	}
	return nil
}

// splitTaskName lets the files decide where a name such as up-to-date-to-dated divides.
func splitTaskName(name string, stems []string) (from, to string) {
	parts := strings.Split(name, taskSeparator)
	for i := len(parts) - 1; i > 0; i-- {
		from, to = strings.Join(parts[:i], taskSeparator), strings.Join(parts[i:], taskSeparator)
		if slices.ContainsFunc(stems, func(stem string) bool { return strings.HasSuffix(stem, "."+from) }) {
			break
		}
	}
	return from, to
}

func (c *Corpus) readSplit(task *Task, split Split, paths []string) error {
	columns, err := ReadAligned(paths)
	if err != nil || len(columns) == 0 {
		return err
	}
	halfBlank := 0
	for line, source := range columns[0] {
		row := Row{Source: strings.TrimSpace(source)}
		for _, column := range columns[1:] {
			if reference := strings.TrimSpace(column[line]); reference != "" {
				row.References = append(row.References, reference)
			}
		}
		switch {
		case row.Source == "" && row.References == nil:
		case row.Source == "" || row.References == nil && len(columns) > 1:
			halfBlank++
		case split == Train:
			for _, reference := range row.References {
				task.Rows[split] = append(task.Rows[split], Row{row.Source, []string{reference}})
			}
		default:
			task.Rows[split] = append(task.Rows[split], row)
		}
	}
	if halfBlank > 0 {
		c.notef("%s: left out %s that had a blank side", paths[0], text.Count(halfBlank, "pair"))
	}
	return nil
}

// ReadAligned reads files whose lines correspond. Blank lines past the end of the shortest do not count.
func ReadAligned(paths []string) ([][]string, error) {
	columns := make([][]string, len(paths))
	shortest := 0
	for i, path := range paths {
		var err error
		if columns[i], err = text.ReadLines(path); err != nil {
			return nil, err
		}
		if len(columns[i]) < len(columns[shortest]) {
			shortest = i
		}
	}
	for i, lines := range columns {
		length := len(columns[shortest])
		if strings.TrimSpace(strings.Join(lines[length:], "")) != "" {
			return nil, fault.Inputf("%s has %s but %s has %s: the files must be line-aligned",
				paths[shortest], text.Count(length, "line"), paths[i], text.Number(len(lines)))
		}
		columns[i] = lines[:length]
	}
	return columns, nil
}
