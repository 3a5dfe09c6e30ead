package editor

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"restyle/pkg/critic"
)

// rule swaps a phrase of the first style and one of the second.
type rule struct {
	sides   [2]phrase
	prior   float64    // how alike the two are
	channel [2]float64 // log p(sides[style] | the other side), for rewriting text of that style
}

func (r *rule) lengthGap() float64 {
	return math.Abs(float64(len(r.sides[0].words()) - len(r.sides[1].words())))
}

// candidates lists the phrases that a style has in surplus, and its common words.
func (p *phrases) candidates(style int) []phrase {
	const most, leastCount, leastSurplus, commonWord = 3000, 3, 1.5, 10
	return p.counts[style].Commonest(most, func(ph phrase) bool {
		count := p.counts[style].Count(ph)
		return count >= leastCount && p.surplus(ph, style) > leastSurplus || len(ph.words()) == 1 && count >= commonWord
	})
}

// proposeRules pairs each candidate with the few of the other style that most stand among the same words.
func (p *phrases) proposeRules() (rules []*rule) {
	const leastAlike, rulesEach = 0.15, 6
	type posting struct {
		phrase int
		value  float64
	}
	listed, postings := [2][]phrase{p.candidates(0), p.candidates(1)}, map[neighbour][]posting{}
	for j, vector := range p.contexts(listed[1]) {
		for _, w := range vector {
			postings[w.neighbour] = append(postings[w.neighbour], posting{j, w.value})
		}
	}
	rivals := [2][][]*rule{make([][]*rule, len(listed[0])), make([][]*rule, len(listed[1]))}
	cosines := make([][2]float64, len(listed[1]))
	for i, vector := range p.contexts(listed[0]) {
		clear(cosines)
		for _, w := range vector {
			for _, other := range postings[w.neighbour] {
				cosines[other.phrase][w.side] += w.value * other.value
			}
		}
		for j, cosine := range cosines {
			if alike := math.Sqrt(cosine[left] * cosine[right]); alike > leastAlike {
				if r := p.newRule([2]phrase{listed[0][i], listed[1][j]}, alike); r != nil {
					rivals[0][i], rivals[1][j] = append(rivals[0][i], r), append(rivals[1][j], r)
				}
			}
		}
	}
	taken := map[*rule]bool{}
	for _, group := range slices.Concat(rivals[:]...) {
		slices.SortStableFunc(group, func(a, b *rule) int { return cmp.Compare(b.prior, a.prior) })
		for _, r := range group[:min(len(group), rulesEach)] {
			if !taken[r] {
				rules, taken[r] = append(rules, r), true
			}
		}
	}
	return rules
}

// mayChange holds for a word that clearly belongs to a style, or is too common to say much about a sentence's subject.
func (p *phrases) mayChange(word int32, style int) bool {
	const leastSurplus, leastLeaning = 2.5, 0.6
	w := phrase{word}
	return p.surplus(w, style) >= leastSurplus && p.leaning(w, style) >= leastLeaning ||
		p.count(w, 0)+p.count(w, 1) > critic.CommonShare*2*min(p.sizes[0], p.sizes[1])
}

// newRule is nil for a swap that would move little style, or change a word that it may not. Its prior grows with
// like neighbours, like spelling, like length and few changes.
func (p *phrases) newRule(sides [2]phrase, alike float64) *rule {
	const leastMoved, mostChanged = 2.2, 4
	const spellingWeight, mostDistance, perLengthGap, perChange, power = 0.3, 0.7, 0.6, 0.7, 4
	r, moved, changed := &rule{sides: sides}, 0.0, 0
	var spelt [2]string
	for style := range sides {
		most, own, neutral := 0.0, 0, false
		for _, word := range sides[style].words() {
			if slices.Contains(sides[1-style].words(), word) {
				continue
			} else if !p.mayChange(word, style) {
				return nil
			}
			most, own, neutral = max(most, p.leaning(phrase{word}, style)), own+1, neutral || p.surplus(phrase{word}, style) < 1
			spelt[style] += p.words.Entries()[word].Text
		}
		if neutral && own > 1 { // it would only ride along with a marker
			return nil
		}
		moved, changed = moved+most, changed+own
	}
	if moved < leastMoved || changed > mostChanged {
		return nil
	}
	distance := float64(levenshtein.ComputeDistance(spelt[0], spelt[1])) / float64(max(utf8.RuneCountInString(spelt[0]), utf8.RuneCountInString(spelt[1])))
	alike = (alike + spellingWeight*max(0, mostDistance-distance)) * math.Pow(perLengthGap, r.lengthGap())
	r.prior = math.Pow(alike, power) * math.Pow(perChange, float64(max(changed, 2)-2))
	return r
}
