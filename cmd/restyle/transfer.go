package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"restyle/pkg/agent"
	"restyle/pkg/document"
	"restyle/pkg/fault"
	"restyle/pkg/restyle"
	"restyle/pkg/table"
	"restyle/pkg/text"
)

// transfer is that command's request.
type transfer struct {
	from, to, system, column string
	keep                     []string
	asJSON                   bool
	chosen                   agent.Options
	input                    io.Reader
	name                     string // the input's
}

const standardInput = "standard input"

func transferCommand() *cobra.Command {
	t := transfer{input: os.Stdin, name: standardInput}
	command := &cobra.Command{
		Use:   "transfer RUN --to STYLE [--from STYLE] [FILE]",
		Short: "Rewrite the lines of a file or of standard input, a document, or a table's column",
		Example: "  echo 'The lessee shall vacate.' | restyle transfer runs/plain --to plain\n" +
			"  restyle transfer runs/plain --to plain --column body letters.xlsx > plain.xlsx",
		Args: cobra.RangeArgs(1, 2),
	}
	taskFlags(command, &t.from, &t.to, &t.system)
	flags := command.Flags()
	flags.BoolVar(&t.chosen.Wrapped, "document", false, "join the lines of hard-wrapped paragraphs, and wrap them again (default for .md files)")
	flags.StringVar(&t.column, "column", "", "rewrite the column or field of this `NAME` in a table, and keep the others")
	flags.StringArrayVar(&t.keep, "keep", nil, "leave a `TERM`, or what a /regular expression/ matches, as it is; may be repeated")
	flags.BoolVar(&t.asJSON, "json", false, "write each line as a JSON object, with scores")
	flags.BoolVar(&t.chosen.Explain, "explain", false, "show each rewrite as a word diff, with the agent that supplied each word")
	flags.IntVar(&t.chosen.NBest, "n-best", 1, "write up to this many rewrites of each line; more than one implies --json")
	flags.BoolVar(&t.chosen.Sample, "sample", false, "draw rewrites at random instead of searching")
	flags.Float64Var(&t.chosen.Temperature, "temperature", 1, "of sampling; lower is safer")
	flags.IntVar(&t.chosen.TopK, "top-k", 0, "sample among this many likeliest words only")
	flags.IntVar(&t.chosen.Batch, "batch", 0, "the most sentences to decode together (default: suits the device)")
	assignments := settingsFlags(command, append(decodeShorthands, [2]string{"seed", "seed"})...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if !t.chosen.Sample && (flags.Changed("temperature") || flags.Changed("top-k")) {
			return fault.Inputf("--temperature and --top-k need --sample")
		}
		if len(args) > 1 && args[1] != "-" {
			file, err := text.Open(args[1])
			if err != nil {
				return err
			}
			defer file.Close()
			t.input, t.name = file, args[1]
		}
		if t.asJSON = t.asJSON || t.chosen.NBest > 1; !flags.Changed("document") {
			t.chosen.Wrapped = document.IsMarkdown(t.name) && !t.asJSON && !t.chosen.Explain
		}
		r, err := restyle.Open(args[0], *assignments...)
		if err != nil {
			return err
		}
		defer r.Close()
		options, err := t.options(r)
		if err != nil {
			return err
		} else if t.column != "" {
			return t.rewriteColumn(command.Context(), r.Using(t.system), options)
		}
		return t.rewriteLines(command.Context(), r.Using(t.system), options)
	}
	return command
}

func (t transfer) options(r *restyle.Run) (o agent.Options, err error) {
	o = r.Options()
	o.NBest, o.Batch, o.Explain, o.Wrapped = t.chosen.NBest, t.chosen.Batch, t.chosen.Explain, t.chosen.Wrapped
	o.Sample, o.Temperature, o.TopK = t.chosen.Sample, t.chosen.Temperature, t.chosen.TopK
	o.Protect, err = o.Protect.Keeping(t.keep)
	return o, err
}

func (t transfer) rewriteLines(ctx context.Context, r *restyle.Run, options agent.Options) error {
	task, err := r.Resolve(t.from, t.to)
	if err != nil {
		return err
	}
	if table.IsBinary(t.name) {
		return fault.Inputf("%s is a table: name the column to rewrite with --column", t.name)
	} else if table.Is(t.name) {
		fmt.Fprintf(os.Stderr, "rewriting whole lines of %s: to rewrite one column, name it with --column\n", t.name)
	}
	if t.name != standardInput { // where waiting for a byte-order mark would hold up a short first line
		t.input = text.Decode(t.input)
	}
	out, explainer := bufio.NewWriter(os.Stdout), newExplainer(task.String())
	return r.Stream(ctx, t.from, t.to, text.Lines(t.input, t.name), options, func(lines [][]agent.Rewrite) error {
		for _, rewrites := range lines { // out keeps its first error for Flush
			switch {
			case t.asJSON:
				_ = writeJSON(out, map[string]any{"rewrites": rewrites})
			case options.Explain && rewrites[0].Words != nil:
				_, _ = out.WriteString(explainer.line(rewrites[0].Words) + "\n")
			default:
				_, _ = out.WriteString(rewrites[0].Text + "\n")
			}
		}
		return out.Flush()
	})
}

func (t transfer) rewriteColumn(ctx context.Context, r *restyle.Run, options agent.Options) error {
	if t.asJSON || options.Explain {
		return fault.Inputf("--column writes a table, so it takes none of --json, --n-best and --explain")
	} else if table.IsBinary(t.name) && term.IsTerminal(int(os.Stdout.Fd())) {
		return fault.Inputf("the result is not text: send it to another file than %s with >", t.name)
	} else if _, err := r.Resolve(t.from, t.to); err != nil {
		return err
	}
	data, err := text.ReadAll(t.input, t.name)
	if err != nil {
		return err
	}
	read, err := table.Parse(t.name, data, t.column)
	if err != nil {
		return err
	}
	if data, err = r.TransferColumn(ctx, t.from, t.to, read, t.column, options); err != nil {
		return err
	}
	for _, note := range read.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	_, err = os.Stdout.Write(data)
	return err
}
