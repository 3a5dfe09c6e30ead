package editor

import (
	"cmp"
	"math"
	"slices"

	"restyle/pkg/text"
)

const longestPhrase = 3

// edge numbers the start or end of a sentence, and any word that was never seen.
const edge = 0

// phrase is word numbers, padded with edge.
type phrase [longestPhrase]int32

func newPhrase(words []int32) (p phrase) {
	copy(p[:], words)
	return p
}

func (p *phrase) words() []int32 {
	if end := slices.Index(p[:], edge); end >= 0 {
		return p[:end]
	}
	return p[:]
}

// phrases is how often two styles use each phrase, and beside which words.
type phrases struct {
	words     *text.Vocabulary[text.Token] // folded
	sentences [2][][]int32
	counts    [2]text.Counter[phrase]
	sizes     [2]float64 // in words
}

func countPhrases(folded text.Styles) *phrases {
	p := &phrases{words: text.NewVocabulary(text.End)}
	for style, sentences := range folded {
		for _, sentence := range sentences {
			numbers := make([]int32, len(sentence))
			for i, token := range sentence {
				numbers[i] = int32(p.words.Add(token))
			}
			p.sentences[style], p.sizes[style] = append(p.sentences[style], numbers), p.sizes[style]+float64(len(numbers))
			eachPhrase(numbers, func(ph phrase, _, _ int) { p.counts[style].Add(ph) })
		}
	}
	return p
}

func eachPhrase(sentence []int32, visit func(p phrase, start, end int)) {
	for start := range sentence {
		for end := start + 1; end <= min(start+longestPhrase, len(sentence)); end++ {
			visit(newPhrase(sentence[start:end]), start, end)
		}
	}
}

// count is a phrase's count in a style, as if both styles had as much text as the smaller.
func (p *phrases) count(ph phrase, style int) float64 {
	return float64(p.counts[style].Count(ph)) * min(p.sizes[0], p.sizes[1]) / p.sizes[style]
}

// leaning is the logarithm of how many times commoner a phrase is in a style than in the other.
func (p *phrases) leaning(ph phrase, style int) float64 {
	return math.Log((p.count(ph, style) + 1) / (p.count(ph, 1-style) + 1))
}

// surplus is by how many standard deviations a phrase's count in a style exceeds that in the other.
func (p *phrases) surplus(ph phrase, style int) float64 {
	own, other := p.count(ph, style), p.count(ph, 1-style)
	return (own - other) / math.Sqrt(own+other+1)
}

// neighbour is a word on one side of a phrase.
type neighbour struct {
	word int32
	side int
}

const left, right = 0, 1

type weight struct {
	neighbour
	value float64
}

// contexts describes each listed phrase by the words beside it, in both styles. Each side is a unit vector, in which
// rare neighbours count for more.
func (p *phrases) contexts(listed []phrase) [][]weight {
	const countPower, rarityPower = 0.6, 0.15
	index, counters := text.NewVocabulary(listed...), make([]text.Counter[neighbour], len(listed))
	for _, sentence := range slices.Concat(p.sentences[:]...) {
		edged := slices.Concat([]int32{edge}, sentence, []int32{edge})
		eachPhrase(sentence, func(ph phrase, start, end int) {
			if i, found := index.Find(ph); found {
				counters[i].Add(neighbour{edged[start], left})
				counters[i].Add(neighbour{edged[end+1], right})
			}
		})
	}
	vectors := make([][]weight, len(listed))
	for i := range counters {
		var squares [2]float64
		for _, n := range counters[i].Commonest(math.MaxInt, func(neighbour) bool { return true }) {
			frequency := cmp.Or(p.counts[0].Count(phrase{n.word})+p.counts[1].Count(phrase{n.word}), len(p.sentences[0])+len(p.sentences[1]))
			value := math.Pow(float64(counters[i].Count(n)), countPower) / math.Pow(float64(frequency), rarityPower)
			vectors[i], squares[n.side] = append(vectors[i], weight{n, value}), squares[n.side]+value*value
		}
		for j, w := range vectors[i] {
			vectors[i][j].value /= math.Sqrt(squares[w.side])
		}
	}
	return vectors
}
