package restyle

import (
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/metric"
)

// ScoreFiles scores any system's output against line-aligned files. The source may be empty.
func ScoreFiles(hypotheses string, references []string, source string, options metric.Options) (metric.Scores, error) {
	if err := options.Check(); err != nil {
		return metric.Scores{}, err
	}
	if len(references) == 0 && source == "" {
		return metric.Scores{}, fault.Inputf("nothing to score %s against: name --ref or --src", hypotheses)
	}
	paths := append([]string{hypotheses}, references...)
	if source != "" {
		paths = append(paths, source)
	}
	columns, err := corpus.ReadAligned(paths)
	if err != nil {
		return metric.Scores{}, err
	} else if len(columns[0]) == 0 {
		return metric.Scores{}, fault.Inputf("%s is empty", hypotheses)
	}
	var sources []string
	var byLine [][]string
	if source != "" {
		sources = columns[len(columns)-1]
	}
	if len(references) > 0 {
		byLine = metric.ByLine(columns[1 : 1+len(references)]...)
	}
	return metric.Score(columns[0], sources, byLine, options), nil
}
