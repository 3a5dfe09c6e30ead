package search_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"restyle/libtorch"
	"restyle/libtorch/torchtest"
	"restyle/pkg/search"
)

const lexicon = 6 // the three reserved tokens, and three words

// next is a toy model: random log-probabilities that depend on the sentence and on all that it has read.
func next(sentence, history int) []float64 {
	random, total := rand.New(rand.NewPCG(uint64(sentence), uint64(history))), 0.0
	weights := make([]float64, lexicon)
	for token := search.End; token < lexicon; token++ {
		weights[token] = math.Exp(random.NormFloat64())
		total += weights[token]
	}
	for token := range weights {
		weights[token] = math.Log(weights[token] / total)
	}
	return weights
}

// start keeps the sentence in the memory and the history in the carry, so that a slip in either shows.
func start(w *libtorch.Worker, sentences []int, rowsSeen *[]int) search.State {
	first := search.Frame[int]{
		Memory: []search.Tensor{w.Ints(sentences)}, Carry: []search.Tensor{w.Zeros(libtorch.Int64, len(sentences))}, Notes: make([]int, len(sentences)),
	}
	return search.NewRecurrent(first, func(f search.Frame[int], tokens []int) (search.Tensor, []search.Tensor, []int) {
		if rowsSeen != nil {
			*rowsSeen = append(*rowsSeen, len(tokens))
		}
		memory, histories := f.Memory[0].Ints(), f.Carry[0].Ints()
		if !slices.Equal(histories, f.Notes) {
			panic("the notes and the carry have come apart")
		}
		var all []float64
		for row, token := range tokens {
			histories[row] = (histories[row]*lexicon + token) % 1_000_003
			all = append(all, next(memory[row/f.Width()], histories[row])...)
		}
		return w.Doubles(all, len(tokens), lexicon).To(libtorch.Float32), []search.Tensor{w.Ints(histories)}, histories
	})
}

// everything lists each output of one to limit-1 words, by brute force.
func everything(sentence, limit int, penalty float64) (all []search.Hypothesis) {
	var extend func(tokens []int, history int, total float64)
	extend = func(tokens []int, history int, total float64) {
		logProbabilities := next(sentence, history)
		if ended := total + logProbabilities[search.End]; len(tokens) > 0 {
			all = append(all, search.Hypothesis{Tokens: tokens, LogProbability: ended, Score: ended / math.Pow(float64(len(tokens)+1), penalty)})
		}
		for token := search.End + 1; token < lexicon && len(tokens) < limit-1; token++ {
			extend(append(slices.Clip(tokens), token), history*lexicon+token, total+logProbabilities[token])
		}
	}
	extend(nil, search.Start, 0)
	slices.SortFunc(all, func(a, b search.Hypothesis) int { return cmp.Compare(b.Score, a.Score) })
	return all
}

func requests(count, limit int) []search.Request {
	return slices.Repeat([]search.Request{{Limit: limit}}, count)
}

func TestWideBeamEqualsExhaustiveSearch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		sentences := []int{0, 1, 2, 3, 4}
		for _, options := range []search.Options{{Beam: 110, NBest: 3}, {Beam: 110, NBest: 39, LengthPenalty: 1}} {
			for i, got := range search.Run(w, start(w, sentences, nil), requests(5, 4), options) {
				for n, want := range everything(i, 4, options.LengthPenalty)[:options.NBest] {
					if !slices.Equal(got[n].Tokens, want.Tokens) || math.Abs(got[n].Score-want.Score) > 1e-5 || !got[n].Ended {
						t.Errorf("%+v, sentence %d, output %d: got %+v, want %+v", options, i, n, got[n], want)
					}
				}
			}
		}
	})
}

func TestGreedyTakesTheLikeliestAndFinishedSentencesLeave(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		const limit = 5
		var rowsSeen []int
		wantRows := make([]int, limit)
		for i, got := range search.Run(w, start(w, []int{0, 1, 2, 3, 4, 5, 6, 7}, &rowsSeen), requests(8, limit), search.Options{}) {
			var want []int
			for history := search.Start; len(want) < limit; {
				wantRows[len(want)]++
				choices := next(i, history)
				if len(want) == 0 {
					choices[search.End] = math.Inf(-1)
				}
				token := slices.Index(choices, slices.Max(choices))
				if token == search.End {
					break
				}
				want, history = append(want, token), history*lexicon+token
			}
			if !slices.Equal(got[0].Tokens, want) || got[0].Ended != (len(want) < limit) {
				t.Errorf("sentence %d: got %+v, want %v", i, got[0], want)
			}
		}
		if !slices.Equal(rowsSeen, wantRows) || wantRows[limit-1] == 8 {
			t.Errorf("the steps had %v rows, want %v", rowsSeen, wantRows)
		}
	})
}

func TestOutputsDoNotDependOnTheBatch(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		sentences := []int{5, 3, 8, 1}
		all := []search.Request{{Limit: 3, Seed: 1}, {Limit: 9, Seed: 2}, {Limit: 1, Seed: 3}, {Limit: 6, Seed: 4}}
		for _, options := range []search.Options{{}, {Beam: 3, NBest: 2, LengthPenalty: 1}, {Sample: true, NBest: 3, Temperature: 0.8, TopK: 3}} {
			for i, together := range search.Run(w, start(w, sentences, nil), all, options) {
				if alone := search.Run(w, start(w, sentences[i:i+1], nil), all[i:i+1], options)[0]; fmt.Sprint(alone) != fmt.Sprint(together) {
					t.Errorf("%+v: %v alone, but %v in a batch", options, alone, together)
				}
			}
		}
	})
}

func TestDraftsChangeNoOutput(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		for _, options := range []search.Options{{}, {Beam: 2, LengthPenalty: 2}, {Beam: 3, NBest: 3, LengthPenalty: 1}} {
			var plainRows, rows int
			for first := 0; first < 60; first += 3 {
				sentences, all := []int{first, first + 1, first + 2}, requests(3, 12)
				want := search.Run(w, counting{start(w, sentences, nil), &plainRows}, all, options)
				for i := range all {
					all[i].Source = want[i][0].Tokens
				}
				state := counting{start(w, sentences, nil), &rows}
				if got := search.Run(w, state, all, search.Drafts{Ahead: 4, Rows: 256}.In(options)); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Errorf("%+v: %v with drafts, but %v without", options, got, want)
				}
			}
			if rows >= plainRows {
				t.Errorf("%+v: the steps had %d rows in all with drafts, and %d without", options, rows, plainRows)
			}
		}
	})
}

type counting struct {
	search.State
	rows *int
}

func (c counting) Step(tokens [][]int) search.Tensor {
	*c.rows += len(tokens)
	return c.State.Step(tokens)
}

func TestSamplesFollowTheDistribution(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		const draws = 20_000
		all := requests(draws/2, 1)
		for i := range all {
			all[i].Seed = uint64(i)
		}
		words := next(0, search.Start)[search.End+1:]
		for _, options := range []search.Options{{Temperature: 1}, {Temperature: 0.5}, {Temperature: 1, TopK: 2}} {
			options.Sample, options.NBest = true, 2
			got, want, total := make([]float64, len(words)), make([]float64, len(words)), 0.0
			for _, samples := range search.Run(w, start(w, make([]int, len(all)), nil), all, options) {
				for _, sample := range samples {
					got[sample.Tokens[0]-search.End-1] += 1.0 / draws
				}
			}
			for i, logProbability := range words {
				if options.TopK == 0 || logProbability > slices.Min(words) {
					want[i] = math.Exp(logProbability / options.Temperature)
					total += want[i]
				}
			}
			for i := range want {
				want[i] /= total
			}
			torchtest.Close(t, fmt.Sprint(options), got, want, 0.012)
		}
	})
}

func TestBannedTokensAreNeverWritten(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		onlyFourThenFive := search.Request{Limit: 9, Banned: func(prefix []int) []int {
			return [][]int{{3, 5}, {search.End, 3, 4}, {3, 4, 5}}[min(len(prefix), 2)]
		}}
		for _, options := range []search.Options{{}, {Beam: 4, NBest: 4}, {Sample: true}} {
			if got := search.Run(w, start(w, []int{0}, nil), []search.Request{onlyFourThenFive}, options)[0]; len(got) != 1 || !slices.Equal(got[0].Tokens, []int{4, 5}) {
				t.Errorf("%+v: got %v, want only [4 5]", options, got)
			}
		}
	})
}

func TestRewindForgetsEachRowsOwnCount(t *testing.T) {
	torchtest.Run(t, func(w *libtorch.Worker) {
		state := start(w, []int{0, 1, 2}, nil)
		several := state.Step([][]int{{1, 3, 4}, {1, 5, 5}, {1, 4, 3}})
		torchtest.Close(t, "the second of three tokens", several.Select(0, 1).Select(0, 1).Doubles(), next(1, 1*6+5), 1e-6)
		state.Rewind([]int{0, 2, 1})
		want := slices.Concat(next(0, ((1*6+3)*6+4)*6+3), next(1, 1*6+3), next(2, (1*6+4)*6+3))
		torchtest.Close(t, "after rewinding", state.Step([][]int{{3}, {3}, {3}}).Doubles(), want, 1e-6)
	})
}
