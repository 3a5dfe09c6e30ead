package protect

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"restyle/pkg/text"
)

// Repair takes a masked source's rewrite. If that loses, moves or invents anything protected, it undoes the edits that
// touch such things, and keeps the others. It fails if that is not enough.
func (g *Guard) Repair(source, output []text.Token) (repaired []text.Token, ok bool) {
	if repaired, ok = g.check(source, output); ok {
		return repaired, true
	}
	invented := g.addresses(output)
	touches := func(tokens []text.Token, start, end int, lost bool) bool {
		for at := start; at < end; at++ {
			word := tokens[at].Text
			if g.Holds(tokens, at) || !lost && g.counted(tokens, at) != "" || len(word) > 1 && strings.Contains(invented, word) {
				return true
			}
		}
		return false
	}
	repaired, done := nil, 0
	for _, edit := range text.Diff(source, output) {
		emptied := edit.Start > 0 && edit.End < len(source) && masked(source[edit.Start-1]) && masked(source[edit.End]) && edit.ReplStart == edit.ReplEnd
		if emptied || touches(source, edit.Start, edit.End, true) || touches(output, edit.ReplStart, edit.ReplEnd, false) {
			repaired, done = append(append(repaired, output[done:edit.ReplStart]...), source[edit.Start:edit.End]...), edit.ReplEnd
		}
	}
	return g.check(source, append(repaired, output[done:]...))
}

// Holds reports whether Repair would undo the loss of a masked source's token. A nil guard holds none.
func (g *Guard) Holds(source []text.Token, at int) bool {
	return g != nil && (masked(source[at]) || g.counted(source, at) != "" && !mayGo(source[at].Text))
}

func masked(token text.Token) bool { return strings.ContainsFunc(token.Text, isMask) }

// check also gives each mask its source's spacing, on which markup depends.
func (g *Guard) check(source, output []text.Token) ([]text.Token, bool) {
	wanted, written := masksOf(source), masksOf(output)
	if len(wanted) != len(written) {
		return nil, false
	} else if len(wanted) > 0 {
		output = slices.Clone(output)
	}
	for n, at := range written {
		emptied := n > 0 && written[n-1] == at-1 && wanted[n-1] != wanted[n]-1
		if output[at].Text != source[wanted[n]].Text || emptied {
			return nil, false
		}
		output[at] = source[wanted[n]]
	}
	if g.addresses(output) != "" {
		return nil, false
	}
	had := g.count(source)
	if len(had) == 0 {
		return output, len(g.count(output)) == 0
	}
	has := g.count(text.Tokenize(text.Detokenize(output))) // as a reader would find them, should two have run together
	maps.DeleteFunc(had, func(word string, _ int) bool { return has[word] == 0 && mayGo(word) })
	return output, maps.Equal(had, has)
}

func masksOf(tokens []text.Token) (positions []int) {
	for at, token := range tokens {
		if masked(token) {
			positions = append(positions, at)
		}
	}
	return positions
}

// addresses joins those in view, which can only be invented.
func (g *Guard) addresses(tokens []text.Token) (found string) {
	line := text.Detokenize(tokens)
	for _, f := range g.finders {
		if f.kind&(URLs|Emails) != 0 {
			for _, span := range f.find(line) {
				found += " " + line[span[0]:span[1]]
			}
		}
	}
	return found
}

// counted is what a token in view is counted as, or "" if the model is free to add and remove it.
func (g *Guard) counted(tokens []text.Token, at int) string {
	switch word := tokens[at].Text; {
	case (word == "-" || word == "−") && at+1 < len(tokens) && tokens[at].Join == text.JoinRight && text.IsNumber(tokens[at+1].Text) && g.protects(Numbers):
		return word
	case strings.Contains(word, "://") && !g.protects(URLs), strings.Contains(word, "@") && !g.protects(Emails):
		return ""
	case strings.Contains(word, "_") && g.protects(Code|Markup|Placeholders), text.IsNumber(word) && g.protects(Numbers):
		return word
	}
	return ""
}

func (g *Guard) count(tokens []text.Token) (counts map[string]int) {
	for at := range tokens {
		if word := g.counted(tokens, at); word != "" && counts == nil {
			counts = map[string]int{word: 1}
		} else if word != "" {
			counts[word]++
		}
	}
	return counts
}

// mayGo holds for a word such as gr8 or 2day, which a style may spell out. An ordinal, a measure or a code may not go.
func mayGo(word string) bool {
	digits := len(word) - len(strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return -1
		}
		return c
	}, word))
	letters := strings.TrimLeftFunc(word, unicode.IsDigit)
	return digits == 1 && word == strings.ToLower(word) && !strings.ContainsAny(word, "_-") && (letters == word || len(letters) > len("th"))
}

// ChangesNumbers reports whether two texts differ in their numbers.
func ChangesNumbers(source, target string) bool {
	if !text.IsNumber(source) && !text.IsNumber(target) {
		return false
	}
	_, same := Rules{Released: All &^ Numbers}.Guard().check(text.Tokenize(source), text.Tokenize(target))
	return !same
}
