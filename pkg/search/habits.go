package search

import (
	"fmt"
	"slices"
)

// Habits are what a style usually writes in a situation, where that is not the source's next token.
type Habits map[situation]int

// situation is the token just written, and the source's next two. The last may be anything.
type situation [3]int

const anything = -1

func (s situation) loose() situation { return situation{s[0], s[1], anything} }

func (s situation) MarshalText() ([]byte, error) { return fmt.Append(nil, s[0], s[1], s[2]), nil }

func (s *situation) UnmarshalText(data []byte) error {
	_, err := fmt.Sscan(string(data), &s[0], &s[1], &s[2])
	return err
}

// LearnHabits follows each target through its source.
func LearnHabits(sources, targets [][]int) Habits {
	const leastCount = 2
	counts := map[situation]map[int]int{}
	for i, target := range targets {
		p := newPlace(sources[i])
		for _, token := range append(slices.Clip(target), End) {
			now := p.situation()
			for _, s := range []situation{now, now.loose()} {
				if counts[s] == nil {
					counts[s] = map[int]int{}
				}
				counts[s][token]++
			}
			p.write(token)
		}
	}
	h := Habits{}
	for _, loose := range []bool{true, false} {
		for s, own := range counts {
			if (s[2] == anything) != loose {
				continue
			}
			usual, most := 0, 0
			for token, count := range own {
				if count > most || count == most && token < usual {
					usual, most = token, count
				}
			}
			if most >= leastCount && most > own[h.guess(s)] {
				h[s] = usual
			}
		}
	}
	return h
}

func (h Habits) guess(s situation) int {
	if token, known := h[s]; known {
		return token
	} else if token, known := h[s.loose()]; known {
		return token
	}
	return s[1]
}

// propose brings a place up to date with an output, and guesses the tokens that follow.
func (h Habits) propose(p *place, output []int, length int) (draft []int) {
	*p = p.clone() // since the paths of a beam may share one
	for _, token := range output[p.written:] {
		p.write(token)
	}
	for ahead := p.clone(); len(draft) < length; ahead.write(draft[len(draft)-1]) {
		draft = append(draft, h.guess(ahead.situation()))
	}
	return draft
}

// place is how far through its source an output has got.
type place struct {
	source        []int
	distances     []int // of edits, from the output to each start of the source
	written, last int
}

// Skipping is cheap, so that one matching token finds the place again.
const skipCost, insertCost, replaceCost = 2, 3, 3

func newPlace(source []int) place {
	p := place{source: source, last: Start}
	for at := range len(source) + 1 {
		p.distances = append(p.distances, at*skipCost)
	}
	return p
}

func (p *place) clone() place { return place{p.source, slices.Clone(p.distances), p.written, p.last} }

func (p *place) write(token int) {
	diagonal := p.distances[0]
	p.distances[0] += insertCost
	for at, wanted := range p.source {
		if wanted != token {
			diagonal += replaceCost
		}
		diagonal, p.distances[at+1] = p.distances[at+1], min(diagonal, p.distances[at+1]+insertCost, p.distances[at]+skipCost)
	}
	p.written, p.last = p.written+1, token
}

func (p *place) situation() situation {
	reached := 0
	for at, distance := range p.distances {
		if distance <= p.distances[reached] {
			reached = at
		}
	}
	s := situation{p.last, End, End}
	copy(s[1:], p.source[reached:])
	return s
}
