package agent

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"restyle/pkg/corpus"
	"restyle/pkg/list"
	"restyle/pkg/model"
	"restyle/pkg/probe"
	"restyle/pkg/text"
)

// probes are what a pretrained model's vectors say of two styles.
type probes struct {
	Words     probe.Probe `json:"words"`
	Sentences probe.Probe `json:"sentences"`
}

// filler guides a pretrained model between two slots. It blanks out the words that carry a source's style, in several
// ways, has the model fill the gaps in the other style, and picks the best of all that it writes.
type filler struct {
	*probes
	*guide
	reader model.Reader
}

// A word is a marker of its style if it adds this much to the log-odds of it.
const marker, weakMarker = 1.4, 0.85

// FillFor has the agent, which must be Pretrained, rewrite by filling gaps. It returns examples that teach it to: each
// sentence with gaps, and each from nothing but a gap, which makes the agent a language model of both styles too.
func (a *Agent) FillFor(sentences text.Styles, random *rand.Rand) (examples []model.Pair) {
	const mostProbed = 3000
	reader := a.Model.(model.Reader)
	var words, wholes [2][][]float64
	for slot, own := range sentences {
		probed := list.Spread(own, mostProbed)
		wholes[slot] = reader.Vectors(probed)
		vectors := wordVectors(reader, probed)
		for _, sentence := range probed {
			sum := make([]float64, len(wholes[slot][0]))
			for _, word := range sentence {
				floats.Add(sum, vectors[word])
			}
			words[slot] = append(words[slot], sum)
		}
	}
	a.Probes = &probes{probe.Fit(words), probe.Fit(wholes)}
	a.GuideBy(sentences)
	for slot, own := range sentences {
		for i, leanings := range a.filler.leanings(own, slot) {
			gapped := model.Input{Direction: model.Towards(slot), Source: a.filler.atRandom(own[i], leanings, random)}
			examples = append(examples, model.Pair{Input: gapped, Target: own[i]}, unprompted(gapped.Direction, own[i]))
		}
	}
	return examples
}

// wordVectors encodes each distinct word alone, which makes one meaning of its pieces.
func wordVectors(reader model.Reader, sentences [][]text.Token) map[text.Token][]float64 {
	words, vectors := text.NewVocabulary(slices.Concat(sentences...)...).Entries(), map[text.Token][]float64{}
	for i, vector := range reader.Vectors(slices.Collect(slices.Chunk(words, 1))) {
		vectors[words[i]] = vector
	}
	return vectors
}

// leanings gives each word's towards a style. The critic may raise it, for a word that the training text knows well.
func (f *filler) leanings(sentences [][]text.Token, style int) [][]float64 {
	vectors, all := wordVectors(f.reader, sentences), make([][]float64, len(sentences))
	for i, sentence := range sentences {
		for _, word := range sentence {
			leaning := f.Words.Leaning(vectors[word], style)
			all[i] = append(all[i], max(leaning, (leaning+f.critic().Leaning(text.Token{Text: word.Key()}, style))/2))
		}
	}
	return all
}

// blank puts one gap in the place of each run of words that lean at least so far, or as far as any, widened by some
// words on each side.
func (f *filler) blank(sentence []text.Token, leanings []float64, least float64, widen func() (left, right int)) (blanked []text.Token) {
	hidden, least := make([]bool, len(sentence)), min(least, slices.Max(leanings))
	for at, leaning := range leanings {
		if leaning >= least {
			left, right := widen()
			for i := max(0, at-left); i <= min(at+right, len(sentence)-1); i++ {
				hidden[i] = true
			}
		}
	}
	for at, word := range sentence {
		if !hidden[at] || f.model.MustCopy(word) {
			blanked = append(blanked, word)
		} else if len(blanked) == 0 || blanked[len(blanked)-1] != model.Gap {
			blanked = append(blanked, model.Gap)
		}
	}
	return blanked
}

// atRandom blanks a training sentence. Some gaps stand for nothing, or the model could never drop a "not".
func (f *filler) atRandom(sentence []text.Token, leanings []float64, random *rand.Rand) []text.Token {
	const emptyGaps = 0.3
	extra := func() int { return int(random.ExpFloat64() * 0.8) }
	blanked := f.blank(sentence, leanings, marker*(0.4+random.Float64()), func() (int, int) { return extra(), extra() })
	if at := random.IntN(len(blanked)); random.Float64() < emptyGaps && !slices.Contains(blanked[max(0, at-1):at+1], model.Gap) {
		blanked = slices.Insert(blanked, at, model.Gap)
	}
	return blanked
}

// search leaves each piece the wanted number of rewrites, best first.
func (f *filler) search(ctx context.Context, r *Rewriter, direction corpus.Direction, pieces []*piece, options Options) error {
	const together = 128 // sentences, each of whose dozen rewrites has a vector
	ways := []struct {
		least float64
		left  int // for the likes of "would not"
	}{{marker, 0}, {weakMarker, 0}, {marker, 1}}
	slots, plain := model.Slotted(direction), options
	plain.Strength, plain.NBest = 0, max(options.NBest, options.Beam)
	for some := range slices.Chunk(pieces, together) {
		sources := make([][]text.Token, len(some))
		for i, p := range some {
			sources[i] = p.source
		}
		var attempts, owners []*piece
		for i, leanings := range f.leanings(sources, model.SlotOf(slots.From)) {
			for at := range leanings {
				if some[i].guard.Holds(sources[i], at) { // and so would only be put back
					leanings[at] = 0
				}
			}
			reads := [][]text.Token{sources[i]}
			for _, way := range ways {
				reads = append(reads, f.blank(sources[i], leanings, way.least, func() (int, int) { return way.left, 0 }))
			}
			for _, read := range slices.CompactFunc(reads, slices.Equal) {
				attempts, owners = append(attempts, &piece{source: sources[i], read: read}), append(owners, some[i])
			}
		}
		if err := r.find(ctx, direction, attempts, plain); err != nil {
			return err
		}
		for i, attempt := range attempts {
			for n, rewrite := range attempt.rewrites {
				owners[i].add(rewrite, attempt.outputs[n])
			}
		}
		r.vet(some, options)
		f.rerank(slots, some, options)
	}
	return nil
}

// rerank prefers a rewrite that is as fluent as its source, likely given that source, convinces the probe and the
// critic, keeps no marker of the old style, and changes little else.
func (f *filler) rerank(slots corpus.Direction, pieces []*piece, options Options) {
	const fluencyWeight, wordBonus, forwardWeight = 0.6, 3, 0.3
	const probeWeight, probeMargin, criticWeight, markerCost = 3, 2, 2, 2
	const removalWeight, additionWeight = 0.9, 0.5
	var outputs [][]text.Token
	var sources, fromNothing, fromSource []model.Pair
	for _, p := range pieces {
		if len(p.outputs) > 0 {
			sources = append(sources, unprompted(slots.Reverse(), p.source))
		}
		for _, output := range p.outputs {
			outputs, fromNothing = append(outputs, output), append(fromNothing, unprompted(slots, output))
			fromSource = append(fromSource, model.Pair{Direction: slots, Source: p.source, Target: output})
		}
	}
	to, at := model.SlotOf(slots.To), 0
	before, after, forward := logLikelihoods(f.model, sources), logLikelihoods(f.model, fromNothing), logLikelihoods(f.model, fromSource)
	vectors, leanings := f.reader.Vectors(outputs), f.leanings(outputs, 1-to)
	for _, p := range pieces {
		if len(p.outputs) == 0 {
			continue
		}
		for n, output := range p.outputs {
			source, output := text.Folded(p.source), text.Folded(output)
			// Fluency past the source's own would only favour stock phrases, and a bonus for many more words, loops.
			fluency := min(0, after[at]-before[0]+wordBonus*float64(min(1, len(output)-len(source))))
			style := probeWeight*probe.LogSigmoid(f.Sentences.Margin(vectors[at], to)-probeMargin) + criticWeight*probe.LogSigmoid(f.critic().Margin(output, to))
			for _, leaning := range leanings[at] {
				style -= markerCost * max(0, leaning-weakMarker)
			}
			changes := removalWeight*f.costOfOwnWords(source, output, 1-to) + additionWeight*f.costOfOwnWords(output, source, to)
			p.rewrites[n].Score, at = fluencyWeight*fluency+forwardWeight*forward[at]+options.Strength*style-changes, at+1
		}
		before = before[1:]
		p.keepBest(max(1, options.NBest))
	}
}

// unprompted is a sentence as an example for a language model of its style.
func unprompted(direction corpus.Direction, sentence []text.Token) model.Pair {
	return model.Pair{Direction: direction, Source: []text.Token{model.Gap}, Target: sentence}
}
