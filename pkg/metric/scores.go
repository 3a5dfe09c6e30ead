package metric

// Scores are one system's metrics on one set. One that the data cannot give is nil.
type Scores struct {
	BLEU       *float64 `json:"bleu"`
	ChrF       *float64 `json:"chrf"`
	SelfBLEU   *float64 `json:"self_bleu"` // BLEU against the source: 100 is a copy
	Accuracy   *float64 `json:"accuracy"`
	Perplexity *float64 `json:"perplexity"`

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

// Mean averages the scores of several sets. A metric that one of them lacks is nil.
func Mean(sets []Scores) Scores {
	average := func(metric func(Scores) *float64) *float64 {
		total := 0.0
		for _, set := range sets {
			if metric(set) == nil {
				return nil
			}
			total += *metric(set)
		}
		return new(total / float64(len(sets)))
	}
	mean := Scores{
		BLEU:     average(func(s Scores) *float64 { return s.BLEU }),
		ChrF:     average(func(s Scores) *float64 { return s.ChrF }),
		SelfBLEU: average(func(s Scores) *float64 { return s.SelfBLEU }),
	}
	for _, set := range sets {
		mean.Lines += set.Lines
	}
	return mean
}
