package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/rating"
	"restyle/pkg/restyle"
)

func rateCommand() *cobra.Command {
	command := &cobra.Command{Use: "rate", Short: "Have people rate runs: export a blind sheet, and read it back", Args: cobra.NoArgs}
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(rateExportCommand(), rateReadCommand())
	return command
}

func rateExportCommand() *cobra.Command {
	var evaluation restyle.Evaluation
	var count int
	var sheet string
	command := &cobra.Command{Use: "export RUN... -o SHEET.csv", Short: "Write a blind, shuffled sheet for raters, and its key", Args: cobra.MinimumNArgs(1)}
	setFlags(command, &evaluation)
	command.Flags().IntVar(&count, "samples", 30, "how many rows of each task to rate")
	command.Flags().StringVarP(&sheet, "output", "o", "", "the `SHEET` to write")
	assignments := settingsFlags(command, append(decodeShorthands, [2]string{"seed", "seed"})...)
	require(command, "output")
	command.RunE = func(command *cobra.Command, folders []string) error {
		return withRuns(folders, *assignments, func(runs []*restyle.Run) error {
			key, err := restyle.ExportSheet(command.Context(), runs, evaluation, count, sheet)
			if err == nil {
				fmt.Printf("Give each rater a copy of %s, and keep %s from them. They rate each output from 1 (worst) to 5 (best):\n"+
					"  fluency  is it grammatical and natural?\n  content  does it keep what the input says, apart from the style?\n"+
					"  style    is it in the target style?\n", sheet, key)
			}
			return err
		})
	}
	return command
}

func rateReadCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{Use: "read KEY SHEET...", Short: "Turn filled sheets, one for each rater, into means, kappa and t-tests", Args: cobra.MinimumNArgs(2)}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		results, err := restyle.ReadRatings(args[0], args[1:])
		if err != nil {
			return err
		} else if asJSON {
			return writeJSON(os.Stdout, map[string]any{"aspects": results})
		}
		return printRatings(results)
	}
	return command
}

func printRatings(results []rating.Result) error {
	rows := [][]string{append([]string{"system"}, rating.Aspects...)}
	addRow := func(name string, cell func(rating.Result) string) {
		row := []string{name}
		for _, result := range results {
			row = append(row, cell(result))
		}
		rows = append(rows, row)
	}
	for i, mean := range results[0].Means {
		addRow(mean.System, func(r rating.Result) string {
			return fmt.Sprintf("%s (n=%d)", formatScore(r.Means[i].Mean), r.Means[i].Samples)
		})
	}
	addRow("kappa", func(r rating.Result) string { return formatScore(r.Kappa) })
	for i, test := range results[0].Tests {
		addRow(test.System+" - "+test.Baseline, func(r rating.Result) string {
			if r.Tests[i].P == nil {
				return formatScore(r.Tests[i].Difference)
			}
			return fmt.Sprintf("%+.2f (p=%.3f)", *r.Tests[i].Difference, *r.Tests[i].P)
		})
	}
	return printTable(rows)
}
