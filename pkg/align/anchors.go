package align

import (
	"math"
	"slices"
	"sort"
)

// anchors is the longest chain of units that pick each other by their rare terms, in order in both versions.
func anchors(versions [2]*version) (chain []bead) {
	const commonest = 100 // units with a term, so that the work grows only with the text
	postings := make([][]int, len(versions[1].counts))
	for j, terms := range versions[1].terms {
		for _, term := range terms {
			postings[term] = append(postings[term], j)
		}
	}
	type choice struct {
		unit  int
		score float64
	}
	best := [2][]choice{make([]choice, len(versions[0].terms)), make([]choice, len(versions[1].terms))}
	scores, shared := make([]float64, len(best[1])), make([]int, len(best[1]))
	for i, terms := range versions[0].terms {
		var touched []int
		for _, term := range terms {
			if count := max(len(postings[term]), versions[0].counts[term]); count <= commonest {
				weight := math.Log1p(float64(len(best[1])) / float64(count))
				for _, j := range postings[term] {
					scores[j], shared[j], touched = scores[j]+weight, shared[j]+1, append(touched, j)
				}
			}
		}
		for _, j := range touched {
			if shared[j] > 1 && scores[j] > best[0][i].score {
				best[0][i] = choice{j, scores[j]}
			}
			if shared[j] > 1 && scores[j] > best[1][j].score {
				best[1][j] = choice{i, scores[j]}
			}
			scores[j], shared[j] = 0, 0
		}
	}
	var tails []int // of the best chain of each length
	before := make([]int, len(best[0]))
	for i, c := range best[0] {
		if c.score == 0 || best[1][c.unit].unit != i {
			continue
		}
		length := sort.Search(len(tails), func(n int) bool { return best[0][tails[n]].unit >= c.unit })
		if length > 0 {
			before[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	for i := range tails {
		unit := tails[len(tails)-1]
		if i > 0 {
			unit = before[chain[i-1][0].start]
		}
		chain = append(chain, bead{{unit, unit + 1}, {best[0][unit].unit, best[0][unit].unit + 1}})
	}
	slices.Reverse(chain)
	return chain
}

// band gives, for each place in the first version, the places in the second that a path near the chain may pass.
func band(chain []bead, first, second, margin int) []span {
	const widest = 400 // to each side of a straight line, where no bead says better
	spans := make([]span, first+1)
	for i := range spans {
		spans[i] = span{second, 0}
	}
	var from [2]int
	for _, b := range append(slices.Clip(chain), bead{{first, first}, {second, second}}) {
		to := [2]int{b[0].start, b[1].start}
		onLine := func(i int) int { return from[1] + (to[1]-from[1])*(i-from[0])/max(1, to[0]-from[0]) }
		for i := max(0, from[0]-margin); i <= min(first, to[0]+margin); i++ {
			at := min(max(i, from[0]), to[0])
			spans[i].start = min(spans[i].start, max(0, max(from[1], onLine(at)-widest)-margin))
			spans[i].end = max(spans[i].end, min(second, min(to[1], onLine(at+1)+widest)+margin)+1)
		}
		from = to
	}
	return spans
}
