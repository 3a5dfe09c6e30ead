package mat

import (
	"cmp"
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// Feed is what the agents read while a target is scored.
type Feed int

// The feeds.
const (
	Gold   Feed = iota // the target's own words. The agents' probabilities then do not depend on the controller.
	Greedy             // the mixture's likeliest words, as in MAST's algorithm 1
)

// trace is how a mixture scored one target and its End.
type trace struct {
	model.Pair
	read                   []text.Token // by the controller, from Start on
	probabilities, weights []float32    // [positions, members]: each member's p of the target's word, and its w
	opinions               []float32    // [positions, members, opinionSize], if the controller listens
}

// trace runs the mixture over the pairs' targets, in inference mode.
func (m *Mixture) trace(pairs []model.Pair, feed Feed, deletionPenalty float64) []*trace {
	const batchSize = 128
	traces := make([]*trace, len(pairs))
	for i, pair := range pairs {
		pair.Target = m.spell(pair.Target)
		traces[i] = &trace{Pair: pair}
	}
	byLength := slices.SortedStableFunc(slices.Values(traces), func(a, b *trace) int { return cmp.Compare(len(b.Target), len(a.Target)) })
	m.worker().In(libtorch.Mode{}, func() {
		for batch := range slices.Chunk(byLength, batchSize) {
			m.worker().Scope(func() {
				s := m.start(inputsOf(batch), deletionPenalty)
				m.worker().Scope(func() { s.follow(batch, feed) })
			})
		}
	})
	return traces
}

// spell gives the tokens in which the members write some words.
func (m *Mixture) spell(words []text.Token) []text.Token {
	if speller, spells := m.members[0].Writer.(model.Speller); spells {
		return speller.Spell(words)
	}
	return words
}

func inputsOf(traces []*trace) (inputs []model.Input) {
	for _, tr := range traces {
		inputs = append(inputs, tr.Input)
	}
	return inputs
}

// follow fills in traces that have the longest target first, so that those which end leave from the last row.
func (s *state) follow(traces []*trace, feed Feed) {
	rows, next := slices.Clone(s.sentences), slices.Repeat([][]int{{search.Start}}, len(traces))
	for t := 0; len(traces) > 0; t++ {
		mixed, wanted := s.Step(next[:len(traces)]), make([]text.Token, len(traces))
		for row, tr := range traces {
			if wanted[row] = text.End; t < len(tr.Target) {
				wanted[row] = tr.Target[t]
			}
			next[row] = []int{s.lexicons[row].Add(wanted[row])}
		}
		if feed == Greedy {
			_, likeliest := mixed.Squeeze(1).TopK(1)
			next = slices.Collect(slices.Chunk(likeliest, 1))
		}
		s.record(traces, wanted)
		if traces = slices.DeleteFunc(traces, func(tr *trace) bool { return len(tr.Target) == t }); len(traces) > 0 {
			s.Reorder(rows[:len(traces)], 1)
		}
		s.worker().Sweep(s.Tensors()...)
	}
}

// record adds the latest step to each row's trace.
func (s *state) record(traces []*trace, wanted []text.Token) {
	for _, v := range s.voices {
		ids, writable := make([]int, len(traces)), make([]bool, len(traces))
		for row, token := range wanted {
			if id, known := v.lexicons[row].Find(token); known && id < v.logProbabilities.Size(2) {
				ids[row], writable[row] = id, true
			}
		}
		for row, logProbability := range v.logProbabilities.Gather(2, s.worker().Ints(ids, len(ids), 1, 1)).Doubles() {
			if !writable[row] {
				logProbability = math.Inf(-1)
			}
			traces[row].probabilities = append(traces[row].probabilities, float32(math.Exp(logProbability)))
		}
	}
	weights, members := s.logWeights.Exp().Floats(), len(s.voices)
	for row, tr := range traces {
		tr.read, tr.weights = append(tr.read, s.led[row][0]), append(tr.weights, weights[row*members:][:members]...)
		size := len(s.opinions) / len(traces)
		tr.opinions = append(tr.opinions, s.opinions[row*size:][:size]...)
	}
}

// Shares implements agent.Mixture: a member's share of a word is its term of equation 2, over their sum.
// A word that is written in pieces counts by its first.
func (m *Mixture) Shares(pairs []model.Pair, deletionPenalty float64) [][]agent.Shares {
	all := make([][]agent.Shares, len(pairs))
	for i, tr := range m.trace(pairs, Gold, deletionPenalty) {
		for _, t := range text.Covering(pairs[i].Target, tr.Target) {
			shares, total := agent.Shares{}, math.SmallestNonzeroFloat64
			for j, member := range m.members {
				at := t*len(m.members) + j
				term := float64(tr.weights[at]) * float64(tr.probabilities[at])
				shares[member.Direction.String()], total = term, total+term
			}
			for name, term := range shares {
				shares[name] = math.Round(1e4*term/total) / 1e4
			}
			all[i] = append(all[i], shares)
		}
	}
	return all
}
