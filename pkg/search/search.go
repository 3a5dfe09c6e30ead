package search

import (
	"math"
	"slices"

	"restyle/libtorch"
)

// Options say how to search. The zero value is greedy search.
type Options struct {
	Beam          int     // hypotheses kept for each sentence
	NBest         int     // outputs wanted for each sentence
	LengthPenalty float64 // outputs rank by log-probability / length^LengthPenalty
	Sample        bool    // draw NBest outputs at random instead
	Temperature   float64 // of sampling
	TopK          int     // sample among this many likeliest tokens only; 0 for all
	drafts        Drafts
}

// Request is what differs between the sentences of a batch. Nothing else about the batch affects an output.
type Request struct {
	Limit int    // the most tokens to write, End included
	Seed  uint64 // of sampling
	// Banned, if set, lists the tokens that may not follow a prefix.
	Banned func(prefix []int) []int
	// Bias is added to the log-probabilities of some tokens, each listed once, at every step.
	Bias   []Bias
	Source []int  // what the output will mostly repeat, for Drafts
	Habits Habits // improve those; may be nil
}

// Bias favours a token, or with a negative value holds it back.
type Bias struct {
	Token int
	Value float32
}

// Hypothesis is an output, without its End.
type Hypothesis struct {
	Tokens         []int
	LogProbability float64
	Score          float64 // with the length penalty applied
	Ended          bool    // false if the limit cut it off
}

// path is a hypothesis in the making, which shares its prefix with others.
type path struct {
	before         *path
	token, length  int
	logProbability float64
	row            int // of the state that read before's last token
}

func (p *path) then(token int, logProbability float32, row int) *path {
	return &path{p, token, p.length + 1, p.logProbability + float64(logProbability), row}
}

// dead is a path that fills its sentence's rows when too few can go on.
func (p *path) dead() bool { return math.IsInf(p.logProbability, -1) }

func (p *path) tokens() []int {
	tokens := make([]int, p.length)
	for ; p.length > 0; p = p.before {
		tokens[p.length-1] = p.token
	}
	return tokens
}

func (o Options) score(p *path) float64 {
	return p.logProbability / math.Pow(float64(p.length), o.LengthPenalty)
}

func (o Options) finish(p *path) Hypothesis {
	h := Hypothesis{p.tokens(), p.logProbability, o.score(p), p.token == End}
	if h.Ended {
		h.Tokens = h.Tokens[:p.length-1]
	}
	return h
}

// sentence is one request's progress.
type sentence struct {
	Request
	live    []*path
	outputs []Hypothesis
	places  []place // of the live paths in Source, if there are drafts
}

// Run searches all the sentences together, dropping each as it finishes. It returns their outputs, best first.
func Run(w *libtorch.Worker, state State, requests []Request, options Options) [][]Hypothesis {
	options.NBest = max(options.NBest, 1)
	// Each replaces a sentence's live paths with width longer ones, or with none when it is done.
	width, extend := max(options.Beam, options.NBest), options.extendBeams
	if options.Sample {
		width, extend, options.drafts = options.NBest, options.extendSamples, Drafts{}
	}
	sentences := make([]*sentence, len(requests))
	for i, request := range requests {
		if sentences[i] = (&sentence{Request: request, live: []*path{{token: Start}}}); options.drafts.length(width) > 0 {
			sentences[i].places = []place{newPlace(request.Source)}
		}
	}
	w.Scope(func() {
		for active := sentences; len(active) > 0; w.Sweep(state.Tensors()...) {
			extend(state, active, draft(active, options.drafts.length(len(active)*width)))
			var rows []int
			var staying []*sentence
			for _, s := range active {
				for _, p := range s.live {
					rows = append(rows, p.row)
				}
				if len(s.live) > 0 {
					staying = append(staying, s)
				}
			}
			if active = staying; len(active) > 0 {
				state.Reorder(rows, width)
			}
		}
	})
	outputs := make([][]Hypothesis, len(sentences))
	for i, s := range sentences {
		outputs[i] = s.outputs
	}
	return outputs
}

// step feeds each row the last tokens of its paths, and masks what may not follow them, giving [rows·paths, lexicon].
func step(state State, active []*sentence, rows [][]*path) Tensor {
	last := make([][]int, len(rows))
	for row, paths := range rows {
		for _, p := range paths {
			last[row] = append(last[row], p.token)
		}
	}
	logProbabilities := state.Step(last).Reshape(len(rows)*len(rows[0]), -1).Contiguous()
	var banned, biased []int
	var biases []float32
	offset := 0
	for _, s := range active {
		for _, p := range slices.Concat(rows[:len(s.live)]...) {
			banned = append(banned, offset+Unknown, offset+Start)
			if p.length == 0 {
				banned = append(banned, offset+End) // no output is empty
			}
			if s.Banned != nil {
				for _, token := range s.Banned(p.tokens()) {
					banned = append(banned, offset+token)
				}
			}
			for _, bias := range s.Bias {
				biased, biases = append(biased, offset+bias.Token), append(biases, bias.Value)
			}
			offset += logProbabilities.Size(1)
		}
		rows = rows[len(s.live):]
	}
	w := logProbabilities.Worker()
	if logProbabilities.PutFlat(w.Ints(banned), math.Inf(-1)); biased != nil {
		logProbabilities.Reshape(-1).AddAt(0, w.Ints(biased), w.Floats(biases))
	}
	return logProbabilities
}
