package main

import (
	"bufio"
	"io"
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/agent"
	"restyle/pkg/fault"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func transferCommand() *cobra.Command {
	var from, to, system string
	var asJSON bool
	var chosen agent.Options
	command := &cobra.Command{
		Use:     "transfer RUN --to STYLE [--from STYLE] [FILE]",
		Short:   "Rewrite each line of a file, or of standard input",
		Example: "  echo 'The lessee shall vacate.' | restyle transfer runs/plain --to plain",
		Args:    cobra.RangeArgs(1, 2),
	}
	taskFlags(command, &from, &to, &system)
	flags := command.Flags()
	flags.BoolVar(&asJSON, "json", false, "write each line as a JSON object, with scores")
	flags.BoolVar(&chosen.Explain, "explain", false, "show each rewrite as a word diff, with the agent that supplied each word")
	flags.IntVar(&chosen.NBest, "n-best", 1, "write up to this many rewrites of each line; more than one implies --json")
	flags.BoolVar(&chosen.Sample, "sample", false, "draw rewrites at random instead of searching")
	flags.Float64Var(&chosen.Temperature, "temperature", 1, "of sampling; lower is safer")
	flags.IntVar(&chosen.TopK, "top-k", 0, "sample among this many likeliest words only")
	flags.IntVar(&chosen.Batch, "batch", 0, "the most sentences to decode together (default: suits the device)")
	assignments := settingsFlags(command, append(decodeShorthands, [2]string{"seed", "seed"})...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if !chosen.Sample && (flags.Changed("temperature") || flags.Changed("top-k")) {
			return fault.Inputf("--temperature and --top-k need --sample")
		}
		input, name := io.Reader(os.Stdin), "standard input"
		if len(args) > 1 && args[1] != "-" {
			file, err := os.Open(args[1])
			if err != nil {
				return fault.Inputf("cannot read the input: %w", err)
			}
			defer file.Close()
			input, name = text.Decode(file), args[1]
		}
		r, err := restyle.Open(args[0], *assignments...)
		if err != nil {
			return err
		}
		defer r.Close()
		task, err := r.Resolve(from, to)
		if err != nil {
			return err
		}
		options, explainer := r.Options(), newExplainer(task.String())
		options.NBest, options.Batch, options.Explain = chosen.NBest, chosen.Batch, chosen.Explain
		options.Sample, options.Temperature, options.TopK = chosen.Sample, chosen.Temperature, chosen.TopK
		out := bufio.NewWriter(os.Stdout)
		return r.Using(system).Stream(command.Context(), from, to, text.Lines(input, name), options, func(lines [][]agent.Rewrite) error {
			for _, rewrites := range lines { // out keeps its first error for Flush
				switch {
				case asJSON || chosen.NBest > 1:
					_ = writeJSON(out, map[string]any{"rewrites": rewrites})
				case chosen.Explain:
					_, _ = out.WriteString(explainer.line(rewrites[0].Words) + "\n")
				default:
					_, _ = out.WriteString(rewrites[0].Text + "\n")
				}
			}
			return out.Flush()
		})
	}
	return command
}
