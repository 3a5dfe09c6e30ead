package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/restyle"
)

func trainCommand() *cobra.Command {
	var training restyle.Training
	command := &cobra.Command{
		Use:   "train --data PATH... [-c PRESET|FILE]... [--set KEY=VALUE]... -o RUN",
		Short: "Train a run, or go on with one that was stopped",
		Example: "  restyle train --data pairs.csv -o runs/plain\n" +
			"  restyle train --data corpus -c atts2s -c small --set seed=2 -o runs/baseline",
	}
	dataFlags(command, &training)
	command.Flags().StringArrayVar(&training.BaseData, "base-data", nil, "the `PATH` of more data, which only the shared base learns from; may be repeated")
	command.Flags().StringVarP(&training.Folder, "output", "o", "", "the folder of the `RUN`")
	files, events, assignments := configFlag(command), eventsFlag(command), settingsFlags(command)
	require(command, "output")
	command.RunE = func(command *cobra.Command, moreData []string) (err error) {
		if training.Folder == "" {
			return fault.Inputf("-o is empty: name the run's folder")
		}
		if training.Settings, err = config.Load(*files, *assignments); err != nil {
			return err
		}
		training.Data = append(training.Data, moreData...)
		return watch(training, func(t restyle.Training) ([]pipeline.Selection, error) {
			if t.Observe, err = events(t.Observe); err != nil {
				return nil, err
			}
			return restyle.Train(command.Context(), t)
		})
	}
	return command
}

// watch shows an operation that trains: what it found, its progress, and how it did on dev.
func watch(training restyle.Training, operation func(restyle.Training) ([]pipeline.Selection, error)) error {
	console := newConsole(training.Settings.Log)
	training.Log, training.Observe, training.Checked = console.log, console.observe, printFindings
	training.Program, _ = os.Executable() // or else the PATH will do
	selections, err := operation(training)
	console.close()
	if errors.As(err, new(signalError)) {
		return fmt.Errorf("%w: the run is saved, and the same command goes on from here", err)
	} else if err != nil {
		return err
	}
	paired := slices.DeleteFunc(slices.Clone(selections), func(s pipeline.Selection) bool { return s.Unpaired })
	if len(paired) > 0 {
		err = printSelections(paired)
	}
	if len(paired) > 0 && len(paired) < len(selections) {
		fmt.Println()
	}
	return errors.Join(err, printVerdicts(selections))
}

// printVerdicts shows the tasks with no pairs, for which BLEU alone says little.
func printVerdicts(selections []pipeline.Selection) error {
	table := scoreTable{headings: []string{"task", "on dev"}}
	for _, s := range selections {
		if s.Unpaired {
			table.add(s.Verdict.Copy, s.String(), restyle.Copy)
			table.add(s.Judged(), s.String(), restyle.Final)
		}
	}
	if table.scores == nil {
		return nil
	}
	return table.print()
}

func printSelections(selections []pipeline.Selection) error {
	systems := pipeline.SystemsOf(selections)
	if len(systems) == 1 { // which final repeats
		systems = nil
	}
	rows := [][]string{append([]string{"task", "final", "dev BLEU", "copying"}, systems...)}
	for _, s := range selections {
		row := []string{s.String(), s.Final.Name, formatScore(s.Final.BLEU), formatScore(s.CopyBLEU)}
		for _, name := range systems {
			system, _ := s.Named(name) // one that the task lacks has no score
			row = append(row, formatScore(system.BLEU))
		}
		if s.NoBetterThanCopying() {
			row = append(row, "does not beat copying")
		}
		rows = append(rows, row)
	}
	return printTable(rows)
}
