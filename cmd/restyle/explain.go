package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"restyle/pkg/agent"
)

// explainer shows a rewrite as a word diff. On a terminal a word has its agent's colour; elsewhere the diff is
// marked as git's is, and a word that another agent than the task's own supplied is followed by its name.
type explainer struct {
	own     string
	colours map[string]int // nil for plain text
}

func newExplainer(own string) *explainer {
	e := &explainer{own: own}
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		e.colours = map[string]int{"": 39, own: 32}
	}
	return e
}

func (e *explainer) line(words []agent.Word) string {
	var line strings.Builder
	agents := map[string]bool{}
	for i, word := range words {
		if line.WriteString(word.Before); e.colours != nil {
			if word.Before == "" && word.Change == agent.Added && i > 0 && words[i-1].Change == agent.Removed {
				line.WriteByte(' ') // or a first word would run into the one that it replaces
			}
			line.WriteString(e.painted(word))
			agents[word.Agent] = true
			continue
		}
		marks := map[agent.Change][2]string{agent.Removed: {"[-", "-]"}, agent.Added: {"{+", "+}"}}[word.Change]
		if i == 0 || words[i-1].Change != word.Change {
			line.WriteString(marks[0])
		}
		if line.WriteString(word.Text); word.Agent != "" && word.Agent != e.own {
			line.WriteString("<" + word.Agent + ">")
		}
		if i == len(words)-1 || words[i+1].Change != word.Change {
			line.WriteString(marks[1])
		}
	}
	delete(agents, "")
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		line.WriteString("  " + e.painted(agent.Word{Text: "■ " + name, Agent: name}))
	}
	return line.String()
}

func (e *explainer) painted(word agent.Word) string {
	if _, known := e.colours[word.Agent]; !known {
		palette := []int{34, 35, 33, 36, 31}
		e.colours[word.Agent] = palette[(len(e.colours)-2)%len(palette)]
	}
	style := map[agent.Change]string{agent.Removed: ";2;9", agent.Added: ";1;4"}[word.Change]
	return fmt.Sprintf("\x1b[%d%sm%s\x1b[0m", e.colours[word.Agent], style, word.Text)
}
