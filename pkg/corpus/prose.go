package corpus

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"restyle/pkg/document"
	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Prose is a file or a folder tree of documents in one style.
type Prose struct{ Style, Path string }

// ProseOf lists paths that are given by style.
func ProseOf(paths map[string]string) (all []Prose) {
	for _, style := range slices.Sorted(maps.Keys(paths)) {
		all = append(all, Prose{style, paths[style]})
	}
	return all
}

// ParseProse reads NAME=PATH.
func ParseProse(written string) (Prose, error) {
	style, path, _ := strings.Cut(written, "=")
	if style = strings.TrimSpace(style); style == "" || path == "" {
		return Prose{}, fault.Inputf("write NAME=PATH: a style, and a file or folder of its prose")
	}
	return Prose{style, path}, nil
}

// addProse adds paragraphs to a style's unpaired text. A new style gets a task to and from every other.
func (c *Corpus) addProse(p Prose) error {
	if strings.TrimSpace(p.Style) == "" || strings.Contains(p.Style, "=") {
		return fault.Inputf("%q cannot name a style", p.Style)
	}
	paragraphs, err := c.readProse(p.Path)
	if err != nil {
		return err
	} else if paragraphs == nil {
		return fault.Inputf("--style %s=%s: there is no prose in a .txt or .md file there", p.Style, p.Path)
	}
	known := c.Styles()
	switch same := Named(known, p.Style); len(same) {
	case 0:
		for _, other := range known {
			c.addTask(other, p.Style)
			c.addTask(p.Style, other)
		}
		c.Untasked = append(c.Untasked, p.Style)
	case 1:
		p.Style = same[0]
	default:
		return fault.Inputf("--style %s could be %s: name it in full", p.Style, strings.Join(same, " or "))
	}
	c.Unpaired[p.Style] = append(c.Unpaired[p.Style], paragraphs...)
	return nil
}

func (c *Corpus) readProse(top string) (paragraphs []string, err error) {
	if info, err := os.Stat(top); err != nil {
		return nil, fault.Inputf("cannot read the prose: %w", err)
	} else if !info.IsDir() {
		return readParagraphs(top)
	}
	var others []string
	err = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(entry.Name(), "."); {
		case err != nil:
			return fault.Inputf("cannot read the prose in %s: %w", top, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case text.Ending(name) == ".txt" || document.IsMarkdown(name):
			own, err := readParagraphs(filepath.Join(top, name))
			paragraphs = append(paragraphs, own...)
			return err
		default:
			others = append(others, name)
		}
		return nil
	})
	if others != nil {
		c.notef("%s: passed over %s not named .txt or .md, such as %s", top, text.Count(len(others), "file"), others[0])
	}
	return paragraphs, err
}

// readParagraphs leaves out code, front matter, and lines with no letter.
func readParagraphs(path string) (paragraphs []string, err error) {
	lines, err := text.ReadLines(path)
	for _, block := range document.Blocks(slices.Values(lines), document.IsMarkdown(path) || document.IsWrapped(lines)) {
		if prose := block.Layout().Prose; strings.ContainsFunc(prose, unicode.IsLetter) {
			paragraphs = append(paragraphs, prose)
		}
	}
	return paragraphs, err
}
