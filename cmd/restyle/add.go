package main

import (
	"github.com/spf13/cobra"

	"restyle/pkg/pipeline"
	"restyle/pkg/restyle"
)

func addCommand() *cobra.Command {
	var training restyle.Training
	command := &cobra.Command{
		Use:     "add RUN --data PATH... [--set KEY=VALUE]... [-o NEW]",
		Short:   "Add new styles to a finished run, without training its agents again",
		Example: "  restyle add runs/plain --data casual.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	dataFlags(command, &training)
	command.Flags().StringVarP(&training.Folder, "output", "o", "", "leave RUN as it is, and make the folder `NEW`")
	command.Flags().StringArrayVar(&training.With, "with", nil, "give new unpaired styles tasks to and from this `STYLE` of the run only; may be repeated")
	assignments := settingsFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if training.Settings, err = restyle.AddSettings(args[0], *assignments...); err != nil {
			return err
		}
		training.Data = append(training.Data, args[1:]...)
		return watch(training, func(t restyle.Training) ([]pipeline.Selection, error) {
			return restyle.Add(command.Context(), args[0], t)
		})
	}
	return command
}
