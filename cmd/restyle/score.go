package main

import (
	"os"

	"github.com/spf13/cobra"

	"restyle/pkg/metric"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func scoreCommand() *cobra.Command {
	var hypotheses, source string
	var references []string
	var options metric.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "score --hyp FILE --ref FILE... [--src FILE] [--json]",
		Short: "Score any system's output, as sacreBLEU would",
	}
	command.Flags().StringVar(&hypotheses, "hyp", "", "the `FILE` of outputs, one a line")
	command.Flags().StringArrayVar(&references, "ref", nil, "a `FILE` of references; may be repeated, or followed by more")
	command.Flags().StringVar(&source, "src", "", "the `FILE` of inputs, for self-BLEU and the copy baseline")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	metricFlags(command, &options, metric.WMT)
	require(command, "hyp")
	command.RunE = func(_ *cobra.Command, moreReferences []string) error {
		references = append(references, moreReferences...)
		scores, err := restyle.ScoreFiles(hypotheses, references, source, options)
		if err != nil {
			return err
		} else if asJSON {
			return writeJSON(os.Stdout, struct {
				Run    *string `json:"run"`
				From   *string `json:"from"`
				To     *string `json:"to"`
				System string  `json:"system"`
				metric.Scores
			}{System: hypotheses, Scores: scores})
		}
		rows := [][]string{append([]string{"system"}, scoreHeadings...)}
		if source != "" {
			copying, err := restyle.ScoreFiles(source, references, source, options)
			if err != nil {
				return err
			}
			rows = append(rows, append([]string{restyle.Copy}, scoreCells(copying)...))
		}
		return printTable(append(rows, append([]string{hypotheses}, scoreCells(scores)...)))
	}
	return command
}

var scoreHeadings = []string{"BLEU", "chrF", "self-BLEU", "lines"}

func scoreCells(s metric.Scores) []string {
	return []string{formatScore(s.BLEU), formatScore(s.ChrF), formatScore(s.SelfBLEU), text.Number(s.Lines)}
}
