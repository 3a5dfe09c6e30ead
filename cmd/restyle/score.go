package main

import (
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/metric"
	"restyle/pkg/restyle"
)

func scoreCommand() *cobra.Command {
	var s restyle.Scoring
	var asJSON bool
	command := &cobra.Command{
		Use:   "score --hyp FILE --ref FILE... [--src FILE] [--judge PATH --to STYLE] [--json]",
		Short: "Score any system's output",
	}
	command.Flags().StringVar(&s.Hypotheses, "hyp", "", "the `FILE` of outputs, one a line")
	command.Flags().StringArrayVar(&s.References, "ref", nil, "a `FILE` of references; may be repeated, or followed by more")
	command.Flags().StringVar(&s.Source, "src", "", "the `FILE` of inputs, for self-BLEU, the joint score and the copy baseline")
	command.Flags().StringVar(&s.Judge, "judge", "", "the `PATH` of a run, or of a corpus with a judge/ folder, for accuracy and perplexity")
	command.Flags().StringVar(&s.To, "to", "", "the `STYLE` that the outputs should have")
	command.Flags().StringVar(&s.From, "from", "", "the inputs' `STYLE`, if the judge knows more than two")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	judgeFlags(command, &s.Judges)
	metricFlags(command, &s.Metric, metric.WMT)
	assignments := settingsFlags(command)
	require(command, "hyp")
	command.RunE = func(command *cobra.Command, moreReferences []string) (err error) {
		s.References = append(s.References, moreReferences...)
		if s.Settings, err = config.Load(nil, *assignments); err != nil {
			return err
		}
		scores, copying, err := s.Run(command.Context())
		if err != nil {
			return err
		} else if asJSON {
			return writeJSON(os.Stdout, struct {
				Run    *string `json:"run"`
				From   *string `json:"from"`
				To     *string `json:"to"`
				System string  `json:"system"`
				metric.Scores
			}{System: s.Hypotheses, Scores: scores})
		}
		table := scoreTable{headings: []string{"system"}}
		if s.Source != "" {
			table.add(copying, restyle.Copy)
		}
		table.add(scores, s.Hypotheses)
		return table.print()
	}
	return command
}
