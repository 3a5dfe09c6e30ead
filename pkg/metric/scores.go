package metric

import (
	"slices"
	"strings"
)

// Scores are one system's metrics on one set. One that the data cannot give is nil.
type Scores struct {
	BLEU      *float64 `json:"bleu"`
	ChrF      *float64 `json:"chrf"`
	SelfBLEU  *float64 `json:"self_bleu"` // BLEU against the source: 100 is a copy
	Unchanged *float64 `json:"unchanged"` // the percentage of lines that equal their source

	// These need a judge.
	Accuracy      *float64 `json:"accuracy"`       // the percentage of lines in the target style
	JudgeAccuracy *float64 `json:"judge_accuracy"` // the judge's own, on real text that it has not seen
	Perplexity    *float64 `json:"perplexity"`
	Joint         *float64 `json:"joint"`

	// These need pretrained judges.
	Meaning      *float64 `json:"meaning"` // a sentence encoder's cosine with the source, times 100
	LMPerplexity *float64 `json:"lm_perplexity"`

	Lines     int       `json:"lines"`
	Tokenizer Tokenizer `json:"tokenize"`
	Lowercase bool      `json:"lowercase"`
}

// Score measures hypotheses against their references and their sources, either of which may be nil.
func Score(hypotheses, sources []string, references [][]string, options Options) Scores {
	if references != nil {
		options = options.For(references)
	} else {
		options = options.For([][]string{sources})
	}
	scores := Scores{Lines: len(hypotheses), Tokenizer: options.Tokenizer, Lowercase: options.Lowercase}
	if references != nil {
		scores.BLEU, scores.ChrF = new(BLEU(hypotheses, references, options)), new(ChrF(hypotheses, references, options))
	}
	if sources != nil {
		scores.SelfBLEU = new(BLEU(hypotheses, ByLine(sources), options))
		same := 0
		for i, source := range sources {
			if slices.Equal(strings.Fields(options.fold(source)), strings.Fields(options.fold(hypotheses[i]))) {
				same++
			}
		}
		scores.Unchanged = new(100 * float64(same) / float64(len(sources)))
	}
	return scores
}

// ByLine turns line-aligned sets of references into the references of each line.
func ByLine(sets ...[]string) [][]string {
	lines := make([][]string, len(sets[0]))
	for i := range lines {
		for _, set := range sets {
			lines[i] = append(lines[i], set[i])
		}
	}
	return lines
}

// Column is one of the metrics in Scores.
type Column struct {
	Name  string
	Field func(*Scores) **float64
}

// Columns lists them in the order of a table.
var Columns = []Column{
	{"BLEU", func(s *Scores) **float64 { return &s.BLEU }},
	{"chrF", func(s *Scores) **float64 { return &s.ChrF }},
	{"self-BLEU", func(s *Scores) **float64 { return &s.SelfBLEU }},
	{"unchanged", func(s *Scores) **float64 { return &s.Unchanged }},
	{"accuracy", func(s *Scores) **float64 { return &s.Accuracy }},
	{"judge's own", func(s *Scores) **float64 { return &s.JudgeAccuracy }},
	{"perplexity", func(s *Scores) **float64 { return &s.Perplexity }},
	{"joint", func(s *Scores) **float64 { return &s.Joint }},
	{"meaning", func(s *Scores) **float64 { return &s.Meaning }},
	{"LM perplexity", func(s *Scores) **float64 { return &s.LMPerplexity }},
}

// Mean averages the scores of several sets. A metric that one of them lacks is nil.
func Mean(sets []Scores) (mean Scores) {
	for _, column := range Columns {
		total := new(0.0)
		for _, set := range sets {
			value := *column.Field(&set)
			if value == nil {
				total = nil
				break
			}
			*total += *value / float64(len(sets))
		}
		*column.Field(&mean) = total
	}
	for _, set := range sets {
		mean.Lines += set.Lines
	}
	return mean
}
