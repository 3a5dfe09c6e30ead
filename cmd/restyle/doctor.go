package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/restyle"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{Use: "doctor", Short: "Check libtorch, the devices and the precision, and say how to mend them", Args: cobra.NoArgs}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	assignments := settingsFlags(command)
	command.RunE = func(*cobra.Command, []string) error {
		settings, err := config.Load(nil, *assignments)
		if err != nil {
			return err
		}
		findings := restyle.Diagnose(settings)
		var rows [][]string
		for _, finding := range findings {
			if rows = append(rows, []string{finding.Subject, finding.State}); finding.Remedy != "" {
				rows, err = append(rows, []string{"", "to mend it: " + finding.Remedy}), errors.New("something needs mending")
			}
		}
		if asJSON {
			return errors.Join(writeJSON(os.Stdout, findings), err)
		}
		return errors.Join(printTable(rows), err)
	}
	return command
}
