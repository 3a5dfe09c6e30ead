// Command restyle learns to rewrite text in another style, and rewrites it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/automaxprocs/maxprocs"

	"restyle/libtorch"
	"restyle/pkg/fault"
	"restyle/pkg/restyle"
)

func main() {
	_, _ = maxprocs.Set() // Go's own reading of a CPU quota never goes below two
	understood := false
	root := &cobra.Command{
		Use:           "restyle",
		Short:         "Learn to rewrite text in another style from little data",
		Version:       restyle.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateRequiredFlags()
			understood = err == nil
			return err
		},
	}
	root.AddCommand(trainCommand(), checkCommand(), addCommand(), transferCommand(), evalCommand(), scoreCommand(), exportCommand(), sweepCommand(),
		serveCommand(), jobsCommand(), runsCommand(), alignCommand(), rateCommand(), doctorCommand(), stageCommand())
	addCompletions(root)
	command, err := root.ExecuteContextC(untilSignal())
	if err != nil && !understood {
		err = fault.Inputf("%s: see %s --help", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
	}
	os.Exit(report(err))
}

type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "stopped by a signal (" + e.signal.String() + ")" }

// untilSignal ends at the first SIGINT or SIGTERM, so that work can be saved. A second one kills as usual.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		cancel(signalError{(<-signals).(syscall.Signal)})
		signal.Stop(signals)
	}()
	return ctx
}

// report prints the error on one line, and returns the exit status.
func report(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "restyle:", strings.ReplaceAll(err.Error(), "\n", "; "))
	if failure, ok := errors.AsType[*libtorch.Error](err); ok && os.Getenv("RESTYLE_LOG_LEVEL") == "debug" {
		fmt.Fprintf(os.Stderr, "%s", failure.Stack)
	}
	if stopped, ok := errors.AsType[signalError](err); ok {
		return 128 + int(stopped.signal)
	} else if fault.IsInput(err) {
		return 2
	}
	return 1
}
