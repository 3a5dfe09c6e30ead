// Package document finds the prose in plain text and Markdown, and lays rewritten prose out as the original was.
package document

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"restyle/pkg/text"
)

// Block is a line, or the lines of a hard-wrapped paragraph.
type Block struct {
	Lines []string
	Fixed bool // it is code or front matter
}

// Splitter groups lines into blocks as they arrive.
type Splitter struct {
	Wrapped bool // a paragraph may run over several lines

	open  []string
	size  int
	fence string // that the lines are within
	begun bool
}

var (
	// lead is indentation, and the markers of quotations, lists and headings.
	lead  = regexp.MustCompile(`^\s*(?:(?:>+|[-*+•◦]|#{1,6}|\d{1,3}[.)]|\[[ xX]\])\s+)*`)
	fence = regexp.MustCompile("^[\\s>]*(?:(`{3,})[^`]*|(~{3,})\\s*[^`\\s]*(?: \\w+=\\S+)*\\s*)$")
)

func leadOf(line string) string {
	if first, _ := utf8.DecodeRuneInString(line); unicode.IsLetter(first) {
		return ""
	}
	return lead.FindString(line)
}

const (
	frontMatter = "---"
	// A wrapped line is at least this long, and a paragraph is cut off at this many bytes.
	shortestWrapped, longestParagraph = 30, 1 << 20
)

// Add returns the blocks that a line completes.
func (s *Splitter) Add(line string) (blocks []Block) {
	if s.isFixed(line) {
		return append(s.Flush(), Block{[]string{line}, true})
	} else if s.open != nil && (s.size > longestParagraph || !continues(s.open[len(s.open)-1], line)) {
		blocks = s.Flush()
	}
	if s.open, s.size = append(s.open, line), s.size+len(line); !s.Wrapped || strings.TrimSpace(line) == "" {
		blocks = append(blocks, s.Flush()...)
	}
	return blocks
}

// Flush returns the block that is under way, if there is one.
func (s *Splitter) Flush() (blocks []Block) {
	if s.open != nil {
		blocks = []Block{{Lines: s.open}}
	}
	s.open, s.size = nil, 0
	return blocks
}

func (s *Splitter) isFixed(line string) bool {
	bare, first := strings.Trim(line, " \t\r>"), !s.begun
	switch s.begun = true; {
	case s.fence == frontMatter && (bare == frontMatter || bare == ""), s.fence != "" && strings.HasPrefix(bare, s.fence) && strings.Trim(bare, s.fence) == "":
		s.fence = ""
	case s.fence != "":
	case first && s.Wrapped && bare == frontMatter:
		s.fence = frontMatter
	case (strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~")) && fence.MatchString(line):
		s.fence = strings.Join(fence.FindStringSubmatch(line)[1:], "")
	default:
		return false
	}
	return true
}

// continues reports whether a line goes on with the paragraph of the one before.
func continues(before, line string) bool {
	ownLead, earlierLead := leadOf(line), leadOf(before)
	prose, earlier := line[len(ownLead):], strings.TrimSuffix(before[len(earlierLead):], "\r")
	switch {
	case !strings.ContainsFunc(prose, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }),
		strings.Trim(ownLead, " \t>") != "", strings.Count(ownLead, ">") != strings.Count(earlierLead, ">"), strings.Contains(earlierLead, "#"),
		strings.HasPrefix(prose, "|"), strings.HasPrefix(earlier, "|"), strings.HasSuffix(earlier, "  "), strings.HasSuffix(earlier, `\`):
		return false
	}
	if earlier = strings.TrimSpace(earlier); text.Unspaced([]string{earlier}) {
		return 2*utf8.RuneCountInString(earlier) >= shortestWrapped
	}
	next, _ := utf8.DecodeRuneInString(prose)
	return utf8.RuneCountInString(before) >= shortestWrapped || unicode.IsLower(next) && earlier != "" && !strings.ContainsAny(earlier[len(earlier)-1:], ".!?")
}

// Stream yields blocks as their lines arrive. Before an error it yields what it holds.
func (s *Splitter) Stream(lines iter.Seq2[string, error]) iter.Seq2[Block, error] {
	return func(yield func(Block, error) bool) {
		stopped := func(blocks []Block) bool {
			return slices.ContainsFunc(blocks, func(block Block) bool { return !yield(block, nil) })
		}
		for line, err := range lines {
			if err != nil {
				_ = stopped(s.Flush()) || yield(Block{}, err)
				return
			} else if stopped(s.Add(line)) {
				return
			}
		}
		stopped(s.Flush())
	}
}

// Blocks splits a whole text.
func Blocks(lines iter.Seq[string], wrapped bool) (blocks []Block) {
	s := Splitter{Wrapped: wrapped}
	for line := range lines {
		blocks = append(blocks, s.Add(line)...)
	}
	return append(blocks, s.Flush()...)
}

// IsMarkdown goes by a file's name.
func IsMarkdown(path string) bool {
	return text.Ending(path) == ".md" || text.Ending(path) == ".markdown"
}

// IsWrapped holds if most lines break off in a word, and are about as long as the longest.
func IsWrapped(lines []string) bool {
	longest, broken, filled := 0, 0, 0
	for _, line := range lines {
		longest = max(longest, utf8.RuneCountInString(strings.TrimSpace(line)))
	}
	for _, line := range lines {
		const widestPage = 100
		line = strings.TrimSpace(line)
		last, _ := utf8.DecodeLastRuneInString(line)
		length := utf8.RuneCountInString(line)
		if filled += min(1, length); !unicode.IsPunct(last) && length <= 2*widestPage && 3*length > 2*min(longest, 80) {
			broken++
		}
	}
	return longest >= shortestWrapped && 5*broken > 2*filled
}
