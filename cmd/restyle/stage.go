package main

import (
	"errors"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/executor"
	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
	"restyle/pkg/restyle"
	"restyle/pkg/run"
)

// stageCommand is how a scheduler runs a stage in a process of its own. Users have no need of it.
func stageCommand() *cobra.Command {
	command := &cobra.Command{Use: "stage STORE STAGE.json", Short: "Run one stage from its description", Hidden: true, Args: cobra.ExactArgs(2)}
	failure := command.Flags().String("failure", "", "write the error, if the stage fails, to a `FILE`")
	submitter := command.Flags().String("submitter", restyle.Version, "refuse unless this is that `VERSION`")
	assignments := settingsFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		defer func() {
			if err != nil && *failure != "" && command.Context().Err() == nil {
				err = errors.Join(err, executor.WriteFailure(*failure, err))
			}
		}()
		if *submitter != restyle.Version {
			return fault.Inputf("restyle %s submitted it, but its job runs %s: use one version on both sides", *submitter, restyle.Version)
		}
		settings, err := config.Load(nil, *assignments)
		if err != nil {
			return err
		}
		var stage run.Stage
		if err := run.ReadJSON(args[1], &stage); err != nil {
			return err
		}
		console := newConsole(settings.Log)
		defer console.close()
		environment := pipeline.Environment{Settings: settings, Log: console.log, Observe: console.observe}
		return pipeline.RunStage(command.Context(), run.Store(args[0]), stage, environment)
	}
	return command
}
