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
	setFlags(command, &evaluation)
	command.Flags().StringArrayVar(&evaluation.Systems, "system", nil, "score only the system `NAME`, beside copy and final; may be repeated")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	judgeFlags(command, &evaluation.Judges)
	metricFlags(command, &evaluation.Metric, metric.Auto)
	assignments := settingsFlags(command, decodeShorthands...)
	command.RunE = func(command *cobra.Command, folders []string) error {
		var results []restyle.Result
		err := withRuns(folders, *assignments, func(runs []*restyle.Run) (err error) {
			results, err = restyle.Evaluate(command.Context(), runs, evaluation)
			return err
		})
		if err != nil {
			return err
		}
		comparisons := restyle.Compare(results)
		if asJSON {
			return writeJSON(os.Stdout, struct {
				Tasks       []restyle.Result     `json:"tasks"`
				Comparisons []restyle.Comparison `json:"comparisons,omitempty"`
			}{results, comparisons})
		}
		if err := printResults(results, len(evaluation.Systems) > 0); err != nil || len(comparisons) == 0 {
			return err
		}
		return printComparisons(comparisons)
	}
	return command
}

func printComparisons(comparisons []restyle.Comparison) error {
	fmt.Printf("\nfinal BLEU against %s, by a paired bootstrap of %s resamples:\n", comparisons[0].Baseline, text.Number(metric.Resamples))
	rows := [][]string{{"run", "task", "difference", "95% interval", "p"}}
	for _, c := range comparisons {
		task := c.String()
		if c.To == "" {
			task = "mean"
		}
		rows = append(rows, []string{c.Run, task, fmt.Sprintf("%+.2f", c.Difference.Difference), fmt.Sprintf("%+.2f to %+.2f", c.Low, c.High), fmt.Sprintf("%.3f", c.P)})
	}
	return printTable(rows)
}

func printResults(results []restyle.Result, systemsNamed bool) error {
	table := scoreTable{headings: []string{"run", "task", "system"}}
	var notes []string
	for len(results) > 0 {
		var ofRun []restyle.Result
		for name := results[0].Run; len(results) > 0 && results[0].Run == name; results = results[1:] {
			ofRun = append(ofRun, results[0])
		}
		if !systemsNamed {
			ofRun = withoutSoleSystem(ofRun)
		}
		for _, r := range ofRun {
			table.add(r.Scores, r.Run, r.String(), r.System)
			notes = append(notes, notesOn(r)...)
		}
		if means := restyle.Means(ofRun); ofRun[0].Direction != ofRun[len(ofRun)-1].Direction {
			for _, r := range means {
				table.add(r.Scores, r.Run, "mean", r.System)
			}
		}
	}
	err := table.print()
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		fmt.Println(note)
	}
	return err
}

// withoutSoleSystem drops the rows of a run's only trained system, which final repeats.
func withoutSoleSystem(results []restyle.Result) []restyle.Result {
	systems := map[string]bool{}
	for _, r := range results {
		systems[r.System] = true
	}
	if len(systems) > 3 {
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
