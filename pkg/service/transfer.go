package service

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"restyle/pkg/agent"
	"restyle/pkg/fault"
	"restyle/pkg/restyle"
	"restyle/pkg/service/pool"
)

const (
	transferPath = "/v1/transfer"
	mostLines    = 1024 // in one call
)

// TransferRequest has the options of restyle transfer. Those that it leaves out are the run's own.
type TransferRequest struct {
	Run             string   `json:"run" doc:"A run's name, or an alias."`
	From            string   `json:"from,omitempty"`
	To              string   `json:"to"`
	Texts           []string `json:"texts" nullable:"false"`
	System          string   `json:"system,omitempty"`
	Document        bool     `json:"document,omitempty" doc:"Join the lines of hard-wrapped paragraphs, and wrap them again."`
	Keep            []string `json:"keep,omitempty" doc:"Terms, or /regular expressions/, to leave as they are."`
	Release         []string `json:"release,omitempty" doc:"The kinds of text that the model may change, such as numbers."`
	Beam            *int     `json:"beam,omitempty" minimum:"1"`
	LengthPenalty   *float64 `json:"length_penalty,omitempty"`
	DeletionPenalty *float64 `json:"deletion_penalty,omitempty"`
	Strength        *float64 `json:"strength,omitempty"`
	KeepUnseen      *bool    `json:"keep_unseen,omitempty"`
	Drafts          *bool    `json:"drafts,omitempty"`
	Precision       string   `json:"precision,omitempty" enum:"fp32,int8"`
	NBest           int      `json:"n_best,omitempty"`
	Sample          bool     `json:"sample,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	TopK            int      `json:"top_k,omitempty"`
	Seed            *uint64  `json:"seed,omitempty"`
	Batch           int      `json:"batch,omitempty" maximum:"256"`
	Explain         bool     `json:"explain,omitempty" doc:"Also give each rewrite as a word diff."`
	Scores          bool     `json:"scores,omitempty" doc:"Also give rewrites, as n_best and explain do."`
}

// TransferReply has the best rewrite of each text.
type TransferReply struct {
	Run      string            `json:"run" doc:"The run that answered, also if an alias was asked."`
	Texts    []string          `json:"texts" nullable:"false"`
	Rewrites [][]agent.Rewrite `json:"rewrites,omitempty"`
}

func (r TransferRequest) options(o agent.Options) (_ agent.Options, err error) {
	o.Beam, o.LengthPenalty, o.Temperature = *cmp.Or(r.Beam, &o.Beam), *cmp.Or(r.LengthPenalty, &o.LengthPenalty), *cmp.Or(r.Temperature, &o.Temperature)
	o.DeletionPenalty, o.Strength, o.Seed = *cmp.Or(r.DeletionPenalty, &o.DeletionPenalty), *cmp.Or(r.Strength, &o.Strength), *cmp.Or(r.Seed, &o.Seed)
	o.KeepUnseen, o.NoDrafts = *cmp.Or(r.KeepUnseen, &o.KeepUnseen), !*cmp.Or(r.Drafts, new(!o.NoDrafts))
	o.Int8 = r.Precision == "int8" || r.Precision == "" && o.Int8
	o.NBest, o.Sample, o.TopK, o.Batch, o.Explain = cmp.Or(r.NBest, 1), r.Sample, r.TopK, r.Batch, r.Explain
	if o.Wrapped = r.Document; r.Release != nil {
		if o.Protect, err = o.Protect.Releasing(r.Release); err != nil {
			return o, err
		}
	}
	o.Protect, err = o.Protect.Keeping(r.Keep)
	return o, err
}

func (r TransferRequest) check() error {
	lines := 0
	for i, text := range r.Texts {
		if lines += 1 + strings.Count(text, "\n"); lines > mostLines {
			return refuse(http.StatusRequestEntityTooLarge, "a call may have %d lines: send the rest in others", mostLines)
		} else if strings.ContainsRune(text, 0) {
			return fault.Inputf("texts[%d] holds a NUL character", i)
		}
	}
	if !r.Sample && (r.Temperature != nil || r.TopK != 0) {
		return fault.Inputf("temperature and top_k need sample")
	}
	return nil
}

func (s *service) transfer(ctx context.Context, input *struct{ Body TransferRequest }) (*reply[TransferReply], error) {
	r := input.Body
	if err := r.check(); err != nil {
		return nil, err
	}
	name, model, err := s.acquire(ctx, r.Run)
	if err != nil {
		return nil, err
	}
	defer model.Release()
	way := pool.Way{System: cmp.Or(r.System, restyle.Final)}
	if way.Options, err = r.options(model.Options()); err != nil {
		return nil, err
	}
	if way.Direction, err = model.Resolve(r.From, r.To); err != nil {
		return nil, err
	}
	rewrites, err := model.Batch(ctx, way, r.Texts)
	if err != nil {
		return nil, err
	}
	result := TransferReply{Run: name, Texts: agent.Best(rewrites)}
	if r.NBest > 1 || r.Explain || r.Scores {
		result.Rewrites = rewrites
	}
	return answer(result, nil)
}
