package main

import (
	"github.com/spf13/cobra"

	"restyle/pkg/metric"
)

// settingsFlags adds --set, and a flag that is short for it for each pair of flag name and key.
// The result collects the assignments in the order in which they were typed.
func settingsFlags(command *cobra.Command, shorthands ...[2]string) *[]string {
	assignments := new([]string)
	for _, shorthand := range append(shorthands, [2]string{"set", ""}, [2]string{"device", "device"}, [2]string{"threads", "threads"}) {
		prefix, usage := shorthand[1]+"=", "short for --set "+shorthand[1]+"=`VALUE`"
		if shorthand[1] == "" {
			prefix, usage = "", "change one setting, as `KEY=VALUE`; may be repeated"
		}
		command.Flags().Func(shorthand[0], usage, func(value string) error {
			*assignments = append(*assignments, prefix+value)
			return nil
		})
	}
	return assignments
}

var decodeShorthands = [][2]string{{"beam", "decode.beam"}, {"length-penalty", "decode.length_penalty"}, {"strength", "decode.strength"}}

func metricFlags(command *cobra.Command, options *metric.Options, tokenizer metric.Tokenizer) {
	command.Flags().BoolVar(&options.Lowercase, "lowercase", false, "ignore case")
	command.Flags().StringVar((*string)(&options.Tokenizer), "tokenize", string(tokenizer),
		"how BLEU splits lines: 13a, none (already tokenised), char, or auto (char for scripts without spaces, else 13a)")
}

func require(command *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
}
