package metric

const (
	chrFOrder = 6
	chrFBeta  = 2
)

// chrFCounts are, for each order, the character n-grams in the hypothesis, in the reference, and in both.
type chrFCounts [chrFOrder]struct{ hypothesis, reference, both int }

// ChrF is corpus chrF2. Each hypothesis counts against the reference that suits it best.
func ChrF(hypotheses []string, references [][]string, options Options) float64 {
	var (
		total   chrFCounts
		grams   ngrams
		symbols []uint64
	)
	for i, hypothesis := range hypotheses {
		symbols = characters(options.fold(hypothesis), symbols[:0])
		length := len(symbols)
		grams.index(symbols, chrFOrder)
		var best chrFCounts
		for r, reference := range references[i] {
			symbols = characters(options.fold(reference), symbols[:0])
			matches, _ := grams.match(symbols)
			var counts chrFCounts
			for n := range min(chrFOrder, len(symbols)) { // an order that the reference is too short for does not count
				counts[n].hypothesis, counts[n].reference, counts[n].both = max(length-n, 0), len(symbols)-n, matches[n]
			}
			if r == 0 || counts.score() > best.score() {
				best = counts
			}
		}
		for n, counts := range best {
			total[n].hypothesis += counts.hypothesis
			total[n].reference += counts.reference
			total[n].both += counts.both
		}
	}
	return total.score()
}

func (c *chrFCounts) score() float64 {
	var precision, recall, orders float64
	for _, counts := range c {
		if counts.hypothesis > 0 && counts.reference > 0 {
			precision += float64(counts.both) / float64(counts.hypothesis)
			recall += float64(counts.both) / float64(counts.reference)
			orders++
		}
	}
	if precision+recall == 0 {
		return 0
	}
	precision, recall = precision/orders, recall/orders
	const weight = chrFBeta * chrFBeta
	return 100 * ((1 + weight) * precision * recall / (weight*precision + recall))
}
