// Package metric scores rewrites. BLEU and chrF equal sacreBLEU's, on its scale of 0 to 100.
package metric

import (
	"iter"
	"math"
)

const (
	bleuOrder = 4
	maxOrder  = chrFOrder
)

// BLEUCounts is all that BLEU needs to know of a line, or of several added up.
type BLEUCounts struct {
	matches, totals [bleuOrder]int
	referenceLength int
}

func (c *BLEUCounts) add(other BLEUCounts) {
	for n := range c.matches {
		c.matches[n] += other.matches[n]
		c.totals[n] += other.totals[n]
	}
	c.referenceLength += other.referenceLength
}

// BLEU is corpus BLEU with exponential smoothing. references[i] holds the references of hypotheses[i].
func BLEU(hypotheses []string, references [][]string, options Options) float64 {
	var total BLEUCounts
	for line := range CountBLEU(hypotheses, references, options) {
		total.add(line)
	}
	return total.score()
}

// CountBLEU yields each line's counts.
func CountBLEU(hypotheses []string, references [][]string, options Options) iter.Seq[BLEUCounts] {
	options = options.For(references)
	return func(yield func(BLEUCounts) bool) {
		var grams ngrams
		var symbols []uint64
		for i, hypothesis := range hypotheses {
			symbols = options.words(hypothesis, symbols[:0])
			c, length := BLEUCounts{referenceLength: -1}, len(symbols)
			grams.index(symbols, bleuOrder)
			for _, reference := range references[i] {
				symbols = options.words(reference, symbols[:0])
				_, fresh := grams.match(symbols)
				for n := range c.matches {
					c.matches[n], c.totals[n] = c.matches[n]+fresh[n], max(length-n, 0)
				}
				closest := c.referenceLength
				if gap, least := distance(len(symbols), length), distance(closest, length); closest < 0 || gap < least || gap == least && len(symbols) < closest {
					c.referenceLength = len(symbols)
				}
			}
			if !yield(c) {
				return
			}
		}
	}
}

func (c *BLEUCounts) score() float64 {
	matches, totals, referenceLength := c.matches, c.totals, c.referenceLength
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

// BLEUGains says how much corpus BLEU would rise if one line took another of its options, with the others as chosen.
func BLEUGains(options [][]BLEUCounts, chosen []int) [][]float64 {
	after := make([]BLEUCounts, len(options)+1) // the sum of the chosen from each line on
	for i := len(options) - 1; i >= 0; i-- {
		after[i] = after[i+1]
		after[i].add(options[i][chosen[i]])
	}
	var before BLEUCounts
	gains, score := make([][]float64, len(options)), after[0].score()
	for i, own := range options {
		for _, option := range own {
			option.add(before)
			option.add(after[i+1])
			gains[i] = append(gains[i], option.score()-score)
		}
		before.add(own[chosen[i]])
	}
	return gains
}
