package corpus

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

const taskSeparator = "-to-"

// JudgeFolder holds the text that a corpus keeps for the judges.
const JudgeFolder = "judge"

func (c *Corpus) readFolder(folder string) error {
	files, folders, err := c.list(folder)
	if err != nil {
		return err
	}
	if err := readStyles(files, c.Unpaired); err != nil {
		return err
	}
	for _, name := range folders {
		path := filepath.Join(folder, name)
		if name != JudgeFolder && !strings.Contains(name, taskSeparator) {
			c.notef("%s is ignored: a task's folder is named FROM-to-TO", path)
			continue
		}
		switch files, _, err = c.list(path); {
		case err != nil:
		case name == JudgeFolder:
			err = readStyles(files, c.Judge)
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
	for _, style := range slices.Sorted(maps.Keys(c.Unpaired)) {
		if len(c.Tasks) > 0 && !slices.ContainsFunc(c.Tasks, func(t *Task) bool { return t.From == style || t.To == style }) {
			c.notef("%s: no task has the style %s, so its text is not used", folder, style)
		}
	}
	return nil
}

// list gives the paths of a folder's .txt files, by their names without that ending, and the names of its folders.
// It follows links.
func (c *Corpus) list(folder string) (files map[string]string, folders []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, fault.Inputf("cannot read the data: %w", err)
	}
	files = map[string]string{}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		switch stem := norm.NFC.String(text.Stem(path)); { // macOS writes accents apart
		case strings.HasPrefix(entry.Name(), "."):
		case err == nil && info.IsDir():
			folders = append(folders, entry.Name())
		case text.Ending(path) != ".txt":
			c.notef("%s is ignored: a corpus folder's files are named .txt", path)
		case files[stem] != "":
			return nil, nil, fault.Inputf("%s and %s are the same part of the corpus: remove one", files[stem], path)
		default:
			files[stem] = path
		}
	}
	return files, folders, nil
}

func readStyles(files map[string]string, into map[string][]string) error {
	for _, style := range slices.Sorted(maps.Keys(files)) {
		lines, err := text.ReadLines(files[style])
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

func (c *Corpus) readTask(folder string, unread map[string]string) error {
	from, to := splitTaskName(norm.NFC.String(filepath.Base(folder)), slices.Collect(maps.Keys(unread)))
	if from == "" || to == "" || from == to {
		return fault.Inputf("%s: a task's folder is named FROM-to-TO, with two different styles", folder)
	}
	task := c.addTask(from, to)
	columns := map[Split][]string{}
	for _, split := range []Split{Train, Dev, Test} {
		// The source, the target, and further references from 2.
		stem := string(split) + "." + from
		for number := 1; unread[stem] != ""; number++ {
			columns[split] = append(columns[split], unread[stem])
			delete(unread, stem)
			if stem = string(split) + "." + to; number > 1 {
				stem += "." + strconv.Itoa(number)
			}
		}
	}
	if stray := slices.Sorted(maps.Keys(unread)); len(stray) > 0 {
		return fault.Inputf("%s does not fit: a task's files are SPLIT.%s.txt, with SPLIT.%s.txt, SPLIT.%[3]s.2.txt and so on beside it, "+
			"where SPLIT is train, dev or test", unread[stray[0]], from, to)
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
				task.add(split, Row{row.Source, []string{reference}}, place{paths[0], line + 1})
			}
		default:
			task.add(split, row, place{paths[0], line + 1})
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
