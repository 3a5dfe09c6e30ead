// Package metric scores rewrites. BLEU and chrF equal sacreBLEU's, on its scale of 0 to 100.
package metric

import "math"

const (
	bleuOrder = 4
	maxOrder  = chrFOrder
)

// BLEU is corpus BLEU with exponential smoothing. references[i] holds the references of hypotheses[i].
func BLEU(hypotheses []string, references [][]string, options Options) float64 {
	options = options.For(references)
	var (
		matches, totals [bleuOrder]int
		referenceLength int
		grams           ngrams
		symbols         []uint64
	)
	for i, hypothesis := range hypotheses {
		symbols = options.words(hypothesis, symbols[:0])
		length, closest := len(symbols), -1
		grams.index(symbols, bleuOrder)
		for _, reference := range references[i] {
			symbols = options.words(reference, symbols[:0])
			_, fresh := grams.match(symbols)
			for n := range matches {
				matches[n] += fresh[n]
			}
			if gap, least := distance(len(symbols), length), distance(closest, length); closest < 0 || gap < least || gap == least && len(symbols) < closest {
				closest = len(symbols)
			}
		}
		referenceLength += closest
		for n := range totals {
			totals[n] += max(length-n, 0)
		}
	}
	return bleuScore(matches, totals, referenceLength)
}

func bleuScore(matches, totals [bleuOrder]int, referenceLength int) float64 {
	if matches[0] == 0 || totals[bleuOrder-1] == 0 {
		return 0
	}
	logPrecision, smoothed := 0.0, 1.0
	for n, total := range totals {
		matched := float64(matches[n])
		if matched == 0 {
			smoothed /= 2
			matched = smoothed
		}
		logPrecision += math.Log(matched / float64(total))
	}
	logBrevityPenalty := min(0, 1-float64(referenceLength)/float64(totals[0]))
	return 100 * math.Exp(logBrevityPenalty+logPrecision/bleuOrder)
}

func distance(a, b int) int { return max(a-b, b-a) }
