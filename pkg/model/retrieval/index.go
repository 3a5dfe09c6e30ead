// Package retrieval is the two systems of Li et al. (2018) that delete a sentence's style markers and retrieve those
// of the most similar sentence in the other style: Template, and DeleteRetrieve.
package retrieval

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/model/latent"
	"restyle/pkg/text"
)

const longestMarker = 4

// Vocabulary is the training text, from which markers are retrieved, and the words in it.
type Vocabulary struct {
	*latent.Vocabulary
	Sentences text.Styles `json:"sentences"`
}

// NewVocabulary keeps the examples' targets.
func NewVocabulary(pairs []model.Pair, settings config.Model) *Vocabulary {
	v := &Vocabulary{Vocabulary: latent.NewVocabulary(pairs, settings)}
	for _, pair := range pairs {
		slot := model.SlotOf(pair.To)
		v.Sentences[slot] = append(v.Sentences[slot], pair.Target)
	}
	return v
}

// parts is a sentence taken apart. Each marker stood before the content word with its number in places.
type parts struct {
	content []text.Token
	markers [][]text.Token
	places  []int
}

// Index finds markers, and sentences by their content.
type Index struct {
	counts   [2]text.Counter[string]
	sizes    [2]float64
	salience float64
	marked   [2][]parts // the sentences that have markers
	postings [2]map[string][]posting
}

type posting struct {
	sentence int
	weight   float64 // tf-idf, over the sentence's length
}

// NewIndex takes as markers the n-grams that are at least salience times as common in one style.
func NewIndex(sentences text.Styles, salience float64) *Index {
	x := &Index{salience: salience}
	for style, own := range sentences {
		x.sizes[style] = float64(len(own))
		for _, sentence := range own {
			eachGram(sentence, func(gram string, _, _ int) { x.counts[style].Add(gram) })
		}
	}
	for style, own := range sentences {
		x.postings[style] = map[string][]posting{}
		for _, sentence := range own {
			if p := x.divide(sentence, style); len(p.markers) > 0 {
				x.post(p, style)
			}
		}
	}
	return x
}

func eachGram(sentence []text.Token, visit func(gram string, start, end int)) {
	for start := range sentence {
		var gram strings.Builder
		for end := start + 1; end <= min(start+longestMarker, len(sentence)); end++ {
			gram.WriteString(sentence[end-1].Key() + " ")
			visit(gram.String(), start, end)
		}
	}
}

func (x *Index) post(p parts, style int) {
	squares := 0.0
	for _, word := range p.content {
		squares += x.idf(word) * x.idf(word)
	}
	for _, word := range p.content {
		x.postings[style][word.Key()] = append(x.postings[style][word.Key()], posting{len(x.marked[style]), x.idf(word) / math.Sqrt(squares)})
	}
	x.marked[style] = append(x.marked[style], p)
}

func (x *Index) idf(word text.Token) float64 {
	gram := word.Key() + " "
	return math.Log1p((x.sizes[0] + x.sizes[1]) / float64(1+x.counts[0].Count(gram)+x.counts[1].Count(gram)))
}

// divide deletes the markers of a style from a sentence. Of markers that hold one another, only the shortest count.
func (x *Index) divide(sentence []text.Token, style int) (p parts) {
	var spans [][2]int
	eachGram(sentence, func(gram string, start, end int) {
		other := float64(x.counts[1-style].Count(gram)) * x.sizes[style] / max(1, x.sizes[1-style])
		if (float64(x.counts[style].Count(gram))+1)/(other+1) < x.salience || len(spans) > 0 && spans[len(spans)-1][0] == start {
			return
		}
		for len(spans) > 0 && spans[len(spans)-1][1] >= end {
			spans = spans[:len(spans)-1]
		}
		spans = append(spans, [2]int{start, end})
	})
	done := 0
	for _, span := range spans {
		if span[0] > done || p.markers == nil { // or it runs on from the last
			p.content = append(p.content, sentence[done:span[0]]...)
			p.markers, p.places, done = append(p.markers, nil), append(p.places, len(p.content)), span[0]
		}
		last := len(p.markers) - 1
		p.markers[last], done = append(p.markers[last], sentence[done:span[1]]...), span[1]
	}
	p.content = append(p.content, sentence[done:]...)
	return p
}

// retrieve gives the markers of the style's sentence that shares most with the content.
func (x *Index) retrieve(content []text.Token, style int) [][]text.Token {
	if len(x.marked[style]) == 0 {
		return nil
	}
	scores := make([]float64, len(x.marked[style]))
	for _, word := range content {
		idf := x.idf(word)
		for _, p := range x.postings[style][word.Key()] {
			scores[p.sentence] += idf * p.weight
		}
	}
	return x.marked[style][slices.Index(scores, slices.Max(scores))].markers
}

// disturb changes one word of a marker for a word of any other marker of the style.
func (x *Index) disturb(marker []text.Token, style int, random *rand.Rand) []text.Token {
	other := x.marked[style][random.IntN(len(x.marked[style]))].markers[0]
	marker = slices.Clone(marker)
	marker[random.IntN(len(marker))] = other[random.IntN(len(other))]
	return marker
}

// Fill is Template's rewrite of a sentence into a style: retrieved markers take the places of its own, in order.
func (x *Index) Fill(sentence []text.Token, to int) (rewrite []text.Token) {
	p, done := x.divide(sentence, 1-to), 0
	for i, marker := range x.retrieve(p.content, to) {
		if i < len(p.places) {
			rewrite, done = slices.Concat(rewrite, p.content[done:p.places[i]], marker), p.places[i]
		}
	}
	if rewrite = append(rewrite, p.content[done:]...); len(rewrite) == 0 {
		return sentence
	}
	return rewrite
}
