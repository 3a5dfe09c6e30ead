package corpus

import (
	"math"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/text"
)

// Unit resolves data.unit. It is the paragraph if a fair share of the pairs have a source of several sentences.
func (c *Corpus) Unit(settings config.Data) string {
	const fairShare = 0.05 // enough to learn what spans sentences, such as a quotation
	if settings.Unit != "auto" {
		return settings.Unit
	}
	pairs, several := 0, 0
	for _, task := range c.Tasks {
		for _, row := range task.Rows[Train] {
			if pairs++; len(text.Segments(row.Source)) > 1 {
				several++
			}
		}
	}
	if float64(several) > fairShare*float64(pairs) {
		return config.Paragraph
	}
	return config.Sentence
}

// Divide cuts the training text into sentences, if that is the unit, or else what is too long into parts that are not.
func (c *Corpus) Divide(settings config.Data) {
	fits := func(sentences []string) bool {
		return len(sentences) <= 1 || settings.Unit != config.Sentence && !tooLong(strings.Join(sentences, ""), settings.MaxTokens)
	}
	for _, task := range c.Tasks {
		var rows []Row
		unmatched := 0
		for _, row := range task.Rows[Train] {
			divide(text.Segments(row.Source), text.Segments(row.References[0]), fits, func(source, target string) {
				if source == "" || target == "" {
					unmatched++
				} else {
					rows = append(rows, Row{source, []string{target}})
				}
			})
		}
		if len(rows)+unmatched > len(task.Rows[Train]) {
			c.notef("%s: cut %s into %s at the ends of sentences: see data.unit", task, text.Count(len(task.Rows[Train]), "pair"), text.Number(len(rows)))
			task.Rows[Train] = rows
		}
		if unmatched > 0 {
			c.notef("%s: left out %s of those pairs that had no counterpart", task, text.Count(unmatched, "part"))
		}
	}
	for style, lines := range c.Unpaired {
		c.Unpaired[style] = nil
		for _, line := range lines {
			sentences := text.Segments(line)
			divide(sentences, sentences, fits, func(part, _ string) { c.Unpaired[style] = append(c.Unpaired[style], part) })
		}
	}
}

// divide halves a pair's source, and its target where that matches best, until the parts fit or cannot be halved.
func divide(source, target []string, fits func([]string) bool, emit func(source, target string)) {
	if len(source) <= 1 || len(target) <= 1 || fits(source) && fits(target) {
		emit(strings.TrimSpace(strings.Join(source, "")), strings.TrimSpace(strings.Join(target, "")))
		return
	}
	middle := len(source) / 2
	cut := middle
	if &source[0] != &target[0] {
		cut = matchingCut(source, middle, target)
	}
	divide(source[:middle], target[:cut], fits, emit)
	divide(source[middle:], target[cut:], fits, emit)
}

// matchingCut puts the most words on the side on which the source has them, and otherwise keeps the lengths in proportion.
func matchingCut(source []string, middle int, target []string) (cut int) {
	side, lengths := map[string]int{}, [2]float64{}
	for half, sentences := range [][]string{source[:middle], source[middle:]} {
		words := text.Tokenize(strings.Join(sentences, ""))
		for word := range setOf(words) {
			side[word] += 1 - 2*half
		}
		lengths[half] = float64(len(words))
	}
	leanings, ends := make([]float64, len(target)+1), make([]float64, len(target)+1)
	for i, sentence := range target {
		words := text.Tokenize(sentence)
		leanings[i+1], ends[i+1] = leanings[i], ends[i]+float64(len(words))
		for _, word := range words {
			leanings[i+1] += float64(side[word.Key()])
		}
	}
	const costOfAToken = 0.2
	due, best := ends[len(target)]*lengths[0]/(lengths[0]+lengths[1]), math.Inf(-1)
	for i := range ends {
		if score := leanings[i] - costOfAToken*math.Abs(ends[i]-due); score > best {
			cut, best = i, score
		}
	}
	return cut
}

func setOf(tokens []text.Token) map[string]bool {
	set := make(map[string]bool, len(tokens))
	for _, token := range tokens {
		set[token.Key()] = true
	}
	return set
}

func tooLong(line string, most int) bool { return len(line) > most && len(text.Tokenize(line)) > most }
