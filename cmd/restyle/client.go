package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/client"
)

// remote is one call of a command to a service.
type remote struct {
	client.Client
	ctx    context.Context
	asJSON bool
}

func (r remote) call(method string, request, answer any, path ...string) error {
	return r.Call(r.ctx, method, client.Path(path...), request, answer)
}

// show prints an answer as JSON if that was asked for, and else as a table.
func (r remote) show(answer any, rows [][]string) error {
	if r.asJSON {
		return writeJSON(os.Stdout, answer)
	}
	return printTable(rows)
}

// clientGroup makes a command whose subcommands call a service, and a function that adds one.
func clientGroup(use, short string) (*cobra.Command, func(use, short string, args cobra.PositionalArgs, run func(remote, []string) error) *cobra.Command) {
	var address, folder string
	var asJSON bool
	group := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	group.PersistentFlags().StringVar(&address, "addr", "", "the service's `ADDRESS` (default: RESTYLE_ADDR, or "+client.UsualAddress+")")
	group.PersistentFlags().StringVar(&folder, "dir", "", "take the address and the token from the service's `DIR`")
	group.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	return group, func(use, short string, args cobra.PositionalArgs, run func(remote, []string) error) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
			c, err := client.New(address, folder)
			if err != nil {
				return err
			}
			return run(remote{c, command.Context(), asJSON}, args)
		}}
		group.AddCommand(command)
		return command
	}
}
