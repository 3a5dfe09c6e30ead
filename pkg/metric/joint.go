package metric

import (
	"math"

	"restyle/pkg/ngram"
	"restyle/pkg/text"
)

// Joint is the mean over lines of style × content × fluency, from 0 to 100. It is taken line by line, so that a
// system cannot score by copying some lines and spoiling others.
//
// styled says how far each rewrite has the target style, from 0 to 1. Content is the lesser chrF of rewrite and
// source against each other. Fluency is the source's perplexity in its own style over the rewrite's in the target
// style, and at most 1. The language models are of folded text.
func Joint(rewrites, sources []string, styled []float64, from, to *ngram.Model) (mean float64) {
	for i, rewrite := range rewrites {
		content := min(lineChrF(rewrite, sources[i]), lineChrF(sources[i], rewrite))
		fluency := math.Exp(from.Surprise(text.Folded(text.Tokenize(sources[i]))) - to.Surprise(text.Folded(text.Tokenize(rewrite))))
		mean += styled[i] * content * min(1, fluency) / float64(len(rewrites))
	}
	return mean
}

func lineChrF(hypothesis, reference string) float64 {
	return ChrF([]string{hypothesis}, [][]string{{reference}}, Options{Lowercase: true})
}

// Perplexity is that of all the lines together, under a language model of folded text. Each line's end counts as a word.
func Perplexity(lines []string, model *ngram.Model) float64 {
	total, words := 0.0, 0
	for _, line := range lines {
		sentence := text.Folded(text.Tokenize(line))
		total, words = total+model.LogProbability(sentence), words+len(sentence)+1
	}
	return math.Exp(-total / float64(words))
}
