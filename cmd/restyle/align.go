package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"restyle/pkg/align"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/restyle"
	"restyle/pkg/table"
	"restyle/pkg/text"
)

func alignCommand() *cobra.Command {
	var unit string
	var styles []string
	var least float64
	var asJSON bool
	command := &cobra.Command{
		Use:     "align A.txt B.txt",
		Short:   "Turn two versions of a text into a table of sentence pairs",
		Example: "  restyle align old.txt modern.txt > pairs.tsv\n  restyle train --data pairs.tsv -o runs/modern",
		Args:    cobra.ExactArgs(2),
	}
	command.Flags().StringVar(&unit, "unit", "auto", "what to pair: sentence, line, or auto (line if each is a verse or a sentence already)")
	command.Flags().StringSliceVar(&styles, "styles", nil, "the two styles' `NAMES`, separated by a comma (default: the files' names)")
	command.Flags().Float64Var(&least, "min-score", 0, "leave out pairs that score less, from 0 to 1")
	command.Flags().BoolVar(&asJSON, "json", false, "write each pair as a JSON object, with the lines that it came from")
	command.RunE = func(command *cobra.Command, paths []string) error {
		if styles == nil {
			styles = stylesOfFiles(paths)
		}
		if len(styles) != 2 || styles[0] == styles[1] || slices.Contains(styles, "") || slices.Contains(styles, corpus.ScoreColumn) {
			return fault.Inputf("the styles need two different names other than %s: name them with --styles A,B", corpus.ScoreColumn)
		} else if !(least >= 0 && least <= 1) {
			return fault.Inputf("--min-score cannot be %v: it runs from 0 to 1", least)
		}
		a, err := restyle.AlignFiles(command.Context(), [2]string(paths), unit)
		if err != nil {
			return err
		}
		a.Pairs = slices.DeleteFunc(a.Pairs, func(pair align.Pair) bool { return pair.Score < least })
		out, rows := bufio.NewWriter(os.Stdout), [][]string{{styles[0], styles[1], corpus.ScoreColumn}}
		for _, pair := range a.Pairs { // out keeps its first error for Flush
			if rows = append(rows, []string{pair.Texts[0], pair.Texts[1], fmt.Sprintf("%.3f", pair.Score)}); asJSON {
				_ = writeJSON(out, pair)
			}
		}
		if !asJSON {
			_, _ = out.Write(table.Format(rows, '\t'))
		}
		summarise(a, paths)
		return out.Flush()
	}
	return command
}

// stylesOfFiles names two files by their own names or, if those are the same, by their folders'.
func stylesOfFiles(paths []string) (styles []string) {
	for _, path := range paths {
		if filepath.Base(paths[0]) == filepath.Base(paths[1]) {
			styles = append(styles, filepath.Base(filepath.Dir(path)))
		} else {
			styles = append(styles, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		}
	}
	return styles
}

func summarise(a restyle.Alignment, paths []string) {
	var paired [2]int
	for _, pair := range a.Pairs {
		paired[0], paired[1] = paired[0]+len(pair.Lines[0]), paired[1]+len(pair.Lines[1])
	}
	fmt.Fprintf(os.Stderr, "%s, from %s of the %s of %s and %s of the %s of %s\n", text.Count(len(a.Pairs), "pair"),
		text.Number(paired[0]), text.Count(a.Units[0], a.Unit), paths[0], text.Number(paired[1]), text.Number(a.Units[1]), paths[1])
	if 2*paired[0] < a.Units[0] && 2*paired[1] < a.Units[1] {
		fmt.Fprintln(os.Stderr, "most of both files has no partner: check that they are versions of one text, in one language and order")
	}
}
