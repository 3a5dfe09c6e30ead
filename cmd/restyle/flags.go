package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/judge"
	"restyle/pkg/metric"
	"restyle/pkg/pipeline"
	"restyle/pkg/restyle"
	"restyle/pkg/train"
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

// dataFlags adds --data and --style.
func dataFlags(command *cobra.Command, training *restyle.Training) {
	command.Flags().StringArrayVar(&training.Data, "data", nil, "the `PATH` of a corpus folder or a table; may be repeated")
	command.Flags().Func("style", "a style's unpaired text, as `NAME=PATH` of a file or a folder tree of prose; may be repeated", func(written string) error {
		prose, err := corpus.ParseProse(written)
		training.Prose = append(training.Prose, prose)
		return err
	})
}

func configFlag(command *cobra.Command) *[]string {
	return command.Flags().StringArrayP("config", "c", nil, "a settings `FILE`, or a preset: "+strings.Join(config.Presets(), ", "))
}

var decodeShorthands = [][2]string{{"beam", "decode.beam"}, {"length-penalty", "decode.length_penalty"}, {"strength", "decode.strength"}, {"precision", "decode.precision"}, {"release", "decode.release"}}

func metricFlags(command *cobra.Command, options *metric.Options, tokenizer metric.Tokenizer) {
	command.Flags().BoolVar(&options.Lowercase, "lowercase", false, "ignore case")
	command.Flags().StringVar((*string)(&options.Tokenizer), "tokenize", string(tokenizer),
		"how BLEU splits lines: 13a, none (already tokenised), char, or auto (char for scripts without spaces, else 13a)")
}

func judgeFlags(command *cobra.Command, judges *judge.Pretrained) {
	flags := command.Flags()
	flags.StringVar(&judges.Meaning, "meaning", "", "score the meaning kept, by a sentence encoder: the usual one, or with = another `MODEL`")
	flags.StringVar(&judges.Fluency, "fluency", "", "score perplexity, by GPT-2 or with = another `MODEL` of its kind")
	flags.Lookup("meaning").NoOptDefVal, flags.Lookup("fluency").NoOptDefVal = judge.UsualMeaning, judge.UsualFluency
}

// taskFlags adds those that choose one system of one task.
func taskFlags(command *cobra.Command, from, to, system *string) {
	command.Flags().StringVar(to, "to", "", "the `STYLE` to write")
	command.Flags().StringVar(from, "from", "", "the input's `STYLE`, if several tasks lead to --to")
	command.Flags().StringVar(system, "system", restyle.Final, "use the system `NAME`, as eval lists them")
	require(command, "to")
}

type observer = func(stage string, event train.Event)

// eventsFlag adds --events. The result opens its file, and gives an observer that writes there after calling another.
func eventsFlag(command *cobra.Command) func(also observer) (observer, error) {
	path := command.Flags().String("events", "", "append each stage's events to a `FILE`, as JSON Lines")
	return func(also observer) (observer, error) {
		if *path == "" {
			return also, nil
		}
		file, err := os.OpenFile(*path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
		if err != nil {
			return nil, fault.Inputf("--events: %w", err)
		}
		return func(stage string, event train.Event) {
			if also != nil {
				also(stage, event)
			}
			if event.Kind != train.Stepped {
				_ = writeJSON(file, pipeline.StageEvent{Stage: stage, Event: event}) // a reader that has gone is no reason not to train
			}
		}, nil
	}
}

func require(command *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
}

// setFlags adds those that choose the rows to rewrite.
func setFlags(command *cobra.Command, evaluation *restyle.Evaluation) {
	command.Flags().StringVar((*string)(&evaluation.Split), "split", "test", "dev or test")
	command.Flags().StringArrayVar(&evaluation.Data, "data", nil, "use the corpus or table at `PATH`, less the rows that any run trained on")
}

func withRuns(folders, assignments []string, body func([]*restyle.Run) error) error {
	var runs []*restyle.Run
	for _, folder := range folders {
		r, err := restyle.Open(folder, assignments...)
		if err != nil {
			return err
		}
		defer r.Close()
		runs = append(runs, r)
	}
	return body(runs)
}
