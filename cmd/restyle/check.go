package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func checkCommand() *cobra.Command {
	var training restyle.Training
	command := &cobra.Command{
		Use:     "check --data PATH... [-c PRESET|FILE]... [--set KEY=VALUE]... [--json]",
		Short:   "Show what train would make of some data, and what looks wrong in it",
		Example: "  restyle check --data pairs.xlsx",
	}
	dataFlags(command, &training)
	files, assignments := configFlag(command), settingsFlags(command)
	asJSON := command.Flags().Bool("json", false, "write the findings as one JSON object")
	command.RunE = func(_ *cobra.Command, moreData []string) (err error) {
		if training.Settings, err = config.Load(*files, *assignments); err != nil {
			return err
		}
		training.Data = append(training.Data, moreData...)
		findings, err := restyle.Check(training)
		if err != nil {
			return err
		} else if *asJSON {
			return writeJSON(os.Stdout, findings)
		}
		printFindings(findings)
		if len(findings.Notes) == 0 {
			findings.Notes = []string{"nothing is left out, and nothing looks wrong"}
		}
		_, err = fmt.Println(strings.Join(findings.Notes, "\n"))
		return err
	}
	return command
}

// printFindings leaves the notes to its caller.
func printFindings(f restyle.Findings) {
	fmt.Printf("styles: %s\nunit: %s\n\n", strings.Join(f.Styles, ", "), f.Unit)
	rows := [][]string{{"task", "pairs", "reserved", "dev", "test", "unpaired source", "unpaired target", "median tokens", "most tokens", "copying's BLEU"}}
	for _, task := range f.Tasks {
		row, from, to := []string{task.String()}, task.Tokens[0], task.Tokens[1]
		for _, split := range corpus.Splits {
			row = append(row, text.Number(task.Rows[split]))
		}
		rows = append(rows, append(row, text.Number(task.Unpaired[0]), text.Number(task.Unpaired[1]),
			fmt.Sprint(from.Median, " to ", to.Median), fmt.Sprint(from.Longest, " to ", to.Longest), formatScore(task.CopyBLEU)))
	}
	_ = printTable(rows) // a full or closed output is no reason not to train
	fmt.Println()
}
