package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func trainCommand() *cobra.Command {
	var training restyle.Training
	var files []string
	command := &cobra.Command{
		Use:   "train --data PATH... [-c PRESET|FILE]... [--set KEY=VALUE]... -o RUN",
		Short: "Train a run, or go on with one that was stopped",
		Example: "  restyle train --data pairs.csv -o runs/plain\n" +
			"  restyle train --data corpus -c atts2s -c small --set seed=2 -o runs/baseline",
	}
	command.Flags().StringArrayVar(&training.Data, "data", nil, "the `PATH` of a corpus folder or a table; may be repeated")
	command.Flags().StringArrayVarP(&files, "config", "c", nil, "a settings `FILE`, or a preset: "+strings.Join(config.Presets(), ", "))
	command.Flags().StringVarP(&training.Folder, "output", "o", "", "the folder of the `RUN`")
	assignments := settingsFlags(command)
	require(command, "data", "output")
	command.RunE = func(command *cobra.Command, moreData []string) (err error) {
		if training.Folder == "" {
			return fault.Inputf("-o is empty: name the run's folder")
		}
		if training.Settings, err = config.Load(files, *assignments); err != nil {
			return err
		}
		console := newConsole(training.Settings.Log)
		training.Data = append(training.Data, moreData...)
		training.Log, training.Observe, training.Found = console.log, console.observe, printCorpus
		selections, err := restyle.Train(command.Context(), training)
		console.close()
		if errors.As(err, new(signalError)) {
			return fmt.Errorf("%w: the run is saved, and the same command goes on from here", err)
		} else if err != nil {
			return err
		}
		return printSelections(selections)
	}
	return command
}

func printCorpus(c *corpus.Corpus) {
	fmt.Printf("styles: %s\n\n", strings.Join(c.Styles(), ", "))
	rows := [][]string{{"task", "pairs", "dev", "test"}}
	for _, task := range c.Tasks {
		row := []string{task.String()}
		for _, split := range []corpus.Split{corpus.Train, corpus.Dev, corpus.Test} {
			row = append(row, text.Number(len(task.Rows[split])))
		}
		rows = append(rows, row)
	}
	_ = printTable(rows) // a full or closed output is no reason not to train
	fmt.Println()
}

func printSelections(selections []pipeline.Selection) error {
	rows := [][]string{{"task", "final", "dev BLEU", "copying"}}
	for _, s := range selections {
		row := []string{s.String(), s.Final.Name, formatScore(s.Final.BLEU), formatScore(s.CopyBLEU)}
		if s.NoBetterThanCopying() {
			row = append(row, "does not beat copying")
		}
		rows = append(rows, row)
	}
	return printTable(rows)
}
