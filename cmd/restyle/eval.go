package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"restyle/pkg/metric"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func evalCommand() *cobra.Command {
	var evaluation restyle.Evaluation
	var asJSON bool
	command := &cobra.Command{
		Use:   "eval RUN... [--split dev|test] [--data PATH] [--json]",
		Short: "Score runs beside copying the input",
		Args:  cobra.MinimumNArgs(1),
	}
	command.Flags().StringVar((*string)(&evaluation.Split), "split", "test", "dev or test")
	command.Flags().StringArrayVar(&evaluation.Data, "data", nil, "score on the corpus or table at `PATH`, less the rows that any run trained on")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	metricFlags(command, &evaluation.Metric, metric.Auto)
	assignments := settingsFlags(command, decodeShorthands...)
	command.RunE = func(command *cobra.Command, folders []string) error {
		var runs []*restyle.Run
		for _, folder := range folders {
			r, err := restyle.Open(folder, *assignments...)
			if err != nil {
				return err
			}
			defer r.Close()
			runs = append(runs, r)
		}
		results, err := restyle.Evaluate(command.Context(), runs, evaluation)
		if err != nil {
			return err
		} else if asJSON {
			return writeJSON(os.Stdout, map[string]any{"tasks": results})
		}
		return printResults(results)
	}
	return command
}

func printResults(results []restyle.Result) error {
	rows := [][]string{append([]string{"run", "task", "system"}, scoreHeadings...)}
	addRow := func(task string, r restyle.Result) {
		rows = append(rows, append([]string{r.Run, task, r.System}, scoreCells(r.Scores)...))
	}
	var notes []string
	for len(results) > 0 {
		var ofRun []restyle.Result
		for name := results[0].Run; len(results) > 0 && results[0].Run == name; results = results[1:] {
			ofRun = append(ofRun, results[0])
		}
		ofRun = withoutSoleSystem(ofRun)
		for _, r := range ofRun {
			addRow(r.String(), r)
			notes = append(notes, notesOn(r)...)
		}
		if means := restyle.Means(ofRun); len(means) < len(ofRun) {
			for _, r := range means {
				addRow("mean", r)
			}
		}
	}
	err := printTable(rows)
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		fmt.Println(note)
	}
	return err
}

// withoutSoleSystem drops the rows of a run's only trained system, which final repeats.
func withoutSoleSystem(results []restyle.Result) []restyle.Result {
	if len(restyle.Means(results)) > 3 {
		return results
	}
	return slices.DeleteFunc(results, func(r restyle.Result) bool { return r.System != restyle.Copy && r.System != restyle.Final })
}

func notesOn(r restyle.Result) (notes []string) {
	if r.LeftOut > 0 {
		notes = append(notes, fmt.Sprintf("%s: left out %s that a run trained on", r.Direction, text.Count(r.LeftOut, "row")))
	}
	if r.Tokenizer == metric.Characters {
		notes = append(notes, r.String()+": BLEU is over characters")
	}
	return notes
}
