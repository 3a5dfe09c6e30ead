// Package protect keeps what must not change: numbers, addresses, code, markup, placeholders and the user's terms.
//
// A span such as a URL is hidden behind one character that no model has seen, and so is copied. Tags are lifted out
// altogether. Numbers stay in view,
// since they bear on the words around them. Repair then undoes any edit that loses one, or invents one.
package protect

import (
	"regexp"
	"slices"
	"strings"

	"restyle/pkg/fault"
)

// Kinds is a set of kinds of text.
type Kinds uint8

// The kinds, in the order of their names.
const (
	Numbers Kinds = 1 << iota
	URLs
	Emails
	Code
	Markup
	Placeholders
	All = Placeholders<<1 - 1
)

var kindNames = []string{"numbers", "urls", "emails", "code", "markup", "placeholders"}

// Rules can be compared. The zero value protects every kind.
type Rules struct {
	Released Kinds
	keep     string // terms and patterns, each ended by a NUL
}

const mostKeptBytes = 64 << 10

// Releasing returns the rules with only the named kinds, or "all", left to the model.
func (r Rules) Releasing(names []string) (Rules, error) {
	r.Released = 0
	for _, name := range names {
		if at := slices.Index(kindNames, name); at >= 0 {
			r.Released |= 1 << at
		} else if name == "all" {
			r.Released = All
		} else {
			return r, fault.Inputf("decode.release cannot hold %q: did you mean %s? The kinds are %s, or all", name, fault.Nearest(name, kindNames), strings.Join(kindNames, ", "))
		}
	}
	return r, nil
}

// Keeping returns the rules with more terms. One between slashes is a regular expression.
func (r Rules) Keeping(terms []string) (Rules, error) {
	joined := strings.Join(terms, "\x00")
	if len(r.keep)+len(joined) > mostKeptBytes {
		return r, fault.Inputf("the terms to keep pass the limit of %d KB", mostKeptBytes>>10)
	}
	for _, term := range terms {
		pattern, isPattern := patternOf(term)
		if _, err := regexp.Compile(pattern); err != nil {
			return r, fault.Inputf("cannot keep %s: %w", term, err)
		} else if !isPattern && strings.TrimSpace(term) == "" || strings.ContainsRune(term, 0) {
			return r, fault.Inputf("cannot keep %q: name a term, or a /pattern/", term)
		}
	}
	if len(terms) > 0 {
		r.keep += joined + "\x00"
	}
	return r, nil
}

func patternOf(term string) (pattern string, isPattern bool) {
	if len(term) > 2 && term[0] == '/' && term[len(term)-1] == '/' {
		return term[1 : len(term)-1], true
	}
	return strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(term), " ")), " ", `\s+`), false
}

// Guard applies rules.
type Guard struct {
	Rules
	finders []finder
}

// Guard compiles the rules.
func (r Rules) Guard() *Guard {
	g := &Guard{Rules: r, finders: slices.DeleteFunc(slices.Clone(finders), func(f finder) bool { return f.kind&r.Released != 0 })}
	var terms []string
	for term := range strings.FieldsFuncSeq(r.keep, func(c rune) bool { return c == 0 }) {
		if pattern, isPattern := patternOf(term); isPattern {
			g.finders = append(g.finders, finder{pattern: regexp.MustCompile(pattern), users: true})
		} else {
			terms = append(terms, pattern)
		}
	}
	if terms != nil {
		pattern := regexp.MustCompile("(?i)" + strings.Join(terms, "|"))
		pattern.Longest()
		g.finders = append(g.finders, finder{pattern: pattern, users: true, wholeWords: true})
	}
	return g
}

func (r Rules) protects(kinds Kinds) bool { return r.Released&kinds != kinds }
