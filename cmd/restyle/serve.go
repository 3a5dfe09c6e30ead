package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"restyle/pkg/client"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/service"
)

func serveCommand() *cobra.Command {
	o := service.Options{Memory: 4e9, MostUpload: 2e9}
	command := &cobra.Command{
		Use:   "serve --dir DIR [--addr " + client.UsualAddress + "]",
		Short: "Serve training jobs, sweeps, a dashboard and inference over HTTP",
		Args:  cobra.NoArgs,
	}
	flags := command.Flags()
	flags.StringVar(&o.Folder, "dir", "", "the `DIR` that holds the service's state, data and runs")
	flags.StringVar(&o.Address, "addr", client.UsualAddress, "the `HOST:PORT` to listen on")
	flags.IntVar(&o.PerDevice, "per-device", 0, "jobs side by side on each GPU or on the CPU (default 1), or on a cluster (default 8)")
	flags.Func("memory", "the `SIZE` that the runs which are open for rewriting may take (default 4GB)", parseSize(&o.Memory))
	flags.Func("max-upload", "the greatest `SIZE` of an upload (default 2GB)", parseSize(&o.MostUpload))
	assignments := settingsFlags(command)
	require(command, "dir")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if o.Settings, err = config.Load(nil, *assignments); err != nil {
			return err
		} else if key := o.Settings.FirstShaping(*assignments, "log"); key != "" {
			return fault.Inputf("%s is for each job or call to set", key)
		} else if o.Folder == "" || o.PerDevice < 0 || o.PerDevice > 1024 {
			return fault.Inputf("--dir must name a folder, and --per-device be from 1 to 1,024")
		}
		if o.Program, err = os.Executable(); err != nil {
			return err
		}
		console := newConsole(o.Settings.Log)
		defer console.close()
		o.Log, o.Listening = console.log, func(address string) {
			token := filepath.Join(o.Folder, service.TokenFile)
			if os.Getenv("RESTYLE_TOKEN") != "" {
				token = "RESTYLE_TOKEN"
			}
			fmt.Printf("serving on http://%s, with the token in %s\n", address, token)
		}
		return service.Serve(command.Context(), o)
	}
	return command
}

func parseSize(bytes *int64) func(string) error {
	return func(written string) error {
		size, err := humanize.ParseBytes(written)
		if *bytes = int64(size); err != nil || *bytes <= 0 {
			return fault.Inputf("use a size such as 500MB or 8GB")
		}
		return nil
	}
}
