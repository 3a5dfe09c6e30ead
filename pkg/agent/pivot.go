package agent

import (
	"context"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/hub"
	"restyle/pkg/model/t5"
	"restyle/pkg/text"
)

// Pivot translates English into French with a pretrained T5, for STTBT.
type Pivot struct {
	translator *Rewriter
	recent     map[string]string // since each validation asks for the same lines
}

// NewPivot loads the translator.
func NewPivot(w *libtorch.Worker, pin hub.Pin) (*Pivot, error) {
	const longestSource, stretch = 200, 2.5
	m, err := t5.New(w, config.Model{Pretrained: pin}, &t5.Vocabulary{Instruction: "translate English to French:"})
	return &Pivot{&Rewriter{writer: m, speller: m, experience: experience{}.ready(), lengths: limits{longestSource, stretch}}, map[string]string{}}, err
}

// Translate searches greedily, in 8 bits where the CPU can. A line that it fails on stays English.
func (p *Pivot) Translate(ctx context.Context, sentences [][]text.Token) ([][]text.Token, error) {
	const mostRecent = 10_000
	if len(p.recent) > mostRecent {
		clear(p.recent)
	}
	var fresh []string
	for _, sentence := range sentences {
		if line := text.Detokenize(sentence); p.recent[line] == "" {
			fresh = append(fresh, line)
		}
	}
	options := Options{NoDrafts: true, Int8: libtorch.HasInt8(p.translator.worker().Device())}
	rewrites, err := p.translator.Rewrite(ctx, corpus.Direction{}, fresh, options)
	for i, line := range Best(rewrites) {
		p.recent[fresh[i]] = line
	}
	french := make([][]text.Token, len(sentences))
	for i, sentence := range sentences {
		french[i] = text.Tokenize(p.recent[text.Detokenize(sentence)])
	}
	return french, err
}
