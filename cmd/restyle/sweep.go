package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/sweep"
)

func sweepCommand() *cobra.Command {
	var request sweep.Request
	command := &cobra.Command{
		Use:     "sweep -c FILE -o DIR",
		Short:   "Search for the settings that do best on dev, or go on with a sweep that was stopped",
		Example: "  restyle sweep -c examples/sweeps/pairs.yaml -o sweeps/plain",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVarP(&request.File, "config", "c", "", "the sweep's `FILE`")
	command.Flags().StringVarP(&request.Folder, "output", "o", "", "the sweep's `DIR`")
	command.Flags().IntVar(&request.PerDevice, "per-device", 0, "trials side by side on each device (default: one on a GPU, one for each core of a CPU, and 8 on a cluster)")
	events, assignments := eventsFlag(command), settingsFlags(command)
	require(command, "config", "output")
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := config.Load(nil, *assignments)
		if err != nil {
			return err
		}
		if request.Program, err = os.Executable(); err != nil {
			return err
		}
		console := newConsole(settings.Log)
		if request.Observe, err = events(nil); err != nil {
			return err
		}
		request.Log, request.Assignments = console.log, *assignments
		state, err := sweep.Run(command.Context(), request)
		if console.close(); errors.As(err, new(signalError)) {
			return fmt.Errorf("%w: the sweep is saved, and the same command goes on from here", err)
		} else if err != nil {
			return err
		}
		err = printTable(state.Table())
		fmt.Printf("\nbest settings: %s\nbest run: %s\nplots: %s\n", filepath.Join(request.Folder, sweep.BestFile),
			filepath.Join(request.Folder, sweep.RunFolder(state.Best().Number, state.Seeds[0])), filepath.Join(request.Folder, sweep.PageFile))
		return err
	}
	return command
}
