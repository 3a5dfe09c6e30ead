package judge

import (
	"context"

	"restyle/libtorch"
	"restyle/pkg/metric"
)

// The usual pretrained judges.
const (
	UsualMeaning = "sentence-transformers/all-MiniLM-L6-v2"
	UsualFluency = "openai-community/gpt2"
)

// Pretrained names the pretrained judges to use, on the hub or by their folders. An empty name is none.
type Pretrained struct{ Meaning, Fluency string }

// Panel is those judges, loaded.
type Panel struct {
	meaning *Meaning
	fluency *Fluency
}

// Open loads the judges on the calling worker.
func (p Pretrained) Open(ctx context.Context, w *libtorch.Worker) (panel Panel, err error) {
	if p.Meaning != "" {
		panel.meaning, err = OpenMeaning(ctx, w, p.Meaning)
	}
	if p.Fluency != "" && err == nil {
		panel.fluency, err = OpenFluency(ctx, w, p.Fluency)
	}
	return panel, err
}

// Assess fills in the panel's scores. The sources may be nil.
func (p Panel) Assess(ctx context.Context, scores *metric.Scores, rewrites, sources []string) (err error) {
	if p.meaning != nil && sources != nil {
		scores.Meaning = new(0.0)
		*scores.Meaning, err = p.meaning.Kept(ctx, rewrites, sources)
	}
	if p.fluency != nil && err == nil {
		scores.LMPerplexity, err = p.fluency.Perplexity(ctx, rewrites)
	}
	return err
}
