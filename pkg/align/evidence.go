package align

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"restyle/pkg/text"
)

// version is one of the two texts, as terms: the first letters of its words.
type version struct {
	terms  [][]int // each unit's, once each and rarest first, and no more than a mask has bits
	ends   []int   // the number of words before each unit, and before the end
	counts []int   // by term: the units that have it
	// By term, the log-odds that units correspond if the other's lack it, and what it adds if they have it. That
	// depends on their length, since a long text has any term by chance.
	missed []float64
	found  [][lengthClasses]float32
	misses []float64 // each unit's total of missed
}

const lengthClasses = 20

// lengthClass grows by two for each doubling.
func lengthClass(words int) int { return min(bits.Len(uint(words*words)), lengthClasses-1) }

func newVersions(units [2][]Unit) (versions [2]*version) {
	const stemLength = 5
	stems := text.NewVocabulary[string]()
	for side, own := range units {
		v := &version{ends: []int{0}}
		for _, unit := range own {
			var terms []int
			for _, token := range text.Tokenize(unit.Text) {
				if key := []rune(token.Key()); strings.ContainsFunc(token.Text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }) {
					terms = append(terms, stems.Add(string(key[:min(len(key), stemLength)])))
				}
			}
			v.ends = append(v.ends, v.ends[len(v.terms)]+max(1, len(terms)))
			v.terms = append(v.terms, terms)
		}
		versions[side] = v
	}
	for _, v := range versions {
		v.index(stems.Len())
	}
	return versions
}

// index counts the terms, of which there are so many in all, and puts each unit's in order.
func (v *version) index(size int) {
	const maskBits = 64
	v.counts = make([]int, size)
	for i, terms := range v.terms {
		slices.Sort(terms)
		v.terms[i] = slices.Compact(terms)
		for _, term := range v.terms[i] {
			v.counts[term]++
		}
	}
	for i, terms := range v.terms {
		slices.SortStableFunc(terms, func(a, b int) int { return cmp.Compare(v.counts[a], v.counts[b]) })
		v.terms[i] = terms[:min(len(terms), maskBits)]
	}
}

func (v *version) words(s span) int { return v.ends[s.end] - v.ends[s.start] }

func (v *version) all() span { return span{0, len(v.terms)} }

// weigh estimates from some beads how often each term carries over into the other version.
func (v *version) weigh(other *version, side int, beads []bead) {
	const priorWeight = 2
	chances, carried := make([]float64, len(v.counts)), make([]float64, len(v.counts))
	allChances, allCarried := 2.0, 1.0
	for _, b := range beads {
		opposite := slices.Concat(other.terms[b[1-side].start:b[1-side].end]...)
		for _, term := range slices.Concat(v.terms[b[side].start:b[side].end]...) {
			if chances[term], allChances = chances[term]+1, allChances+1; slices.Contains(opposite, term) {
				carried[term], allCarried = carried[term]+1, allCarried+1
			}
		}
	}
	v.missed, v.found = make([]float64, len(v.counts)), make([][lengthClasses]float32, len(v.counts))
	for term, count := range v.counts {
		if count == 0 || other.counts[term] == 0 {
			continue
		}
		prior := allCarried / allChances * min(1, float64(other.counts[term])/float64(count))
		carries := min(0.9, (carried[term]+priorWeight*prior)/(chances[term]+priorWeight))
		v.missed[term] = math.Log(1 - carries)
		for class := range lengthClasses {
			byChance := -math.Expm1(-math.Exp2(float64(class)/2-0.25) * float64(other.counts[term]) / float64(other.words(other.all())))
			v.found[term][class] = float32(math.Log1p(carries / (1 - carries) / byChance))
		}
	}
	v.misses = make([]float64, len(v.terms))
	for i, terms := range v.terms {
		for _, term := range terms {
			v.misses[i] += v.missed[term]
		}
	}
}

// evidence is the log-odds that a unit has its counterpart in a text of some words, which holds the terms in a mask.
func (v *version) evidence(unit int, mask uint64, words int) float64 {
	total, class := v.misses[unit], lengthClass(words)
	for ; mask != 0; mask &= mask - 1 {
		total += float64(v.found[v.terms[unit][bits.TrailingZeros64(mask)]][class])
	}
	return total
}

// similarity is the share of a bead's terms that both sides have, in which rare terms count for more.
func similarity(versions [2]*version, b bead) float64 {
	var terms [2][]int
	for side, v := range versions {
		terms[side] = slices.Concat(v.terms[b[side].start:b[side].end]...)
	}
	shared, total := 0.0, 1e-9
	for side, v := range versions {
		for _, term := range terms[side] {
			weight := math.Log1p(float64(len(v.terms)) / float64(v.counts[term]))
			if total += weight; slices.Contains(terms[1-side], term) {
				shared += weight
			}
		}
	}
	return shared / total
}
