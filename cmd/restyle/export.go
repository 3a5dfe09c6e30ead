package main

import (
	"github.com/spf13/cobra"

	"restyle/pkg/restyle"
)

func exportCommand() *cobra.Command {
	var from, to, system, folder string
	command := &cobra.Command{
		Use:   "export RUN --to STYLE [--from STYLE] -o DIR",
		Short: "Write a T5 agent as a PEFT adapter, or as a Transformers model",
		Args:  cobra.ExactArgs(1),
	}
	taskFlags(command, &from, &to, &system)
	command.Flags().StringVarP(&folder, "output", "o", "", "a new or empty `DIR`")
	assignments := settingsFlags(command)
	require(command, "output")
	command.RunE = func(_ *cobra.Command, args []string) error {
		return withRuns(args, *assignments, func(runs []*restyle.Run) error { return runs[0].Using(system).Export(from, to, folder) })
	}
	return command
}
