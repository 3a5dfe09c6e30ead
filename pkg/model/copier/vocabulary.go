package copier

import (
	"hash/crc32"
	"slices"

	"restyle/pkg/config"
	"restyle/pkg/model"
	"restyle/pkg/text"
)

// Vocabulary is what the model knows by name. Every other word looks alike to it, and is copied.
type Vocabulary struct {
	Words  *text.Vocabulary[string]     `json:"words"`  // what it reads, by text.Token.Key
	Counts []int                        `json:"counts"` // the pairs that each word occurs in
	Output *text.Vocabulary[text.Token] `json:"output"` // what it can write without copying
	Styles *text.Vocabulary[string]     `json:"styles"`
	// Respelled is the numbers that targets nearly always replace, as a style that spells them out does.
	Respelled []string `json:"respelled"`
}

// The reserved words, numbered as the search numbers its tokens. No other key has a capital.
const (
	reserved  = 3
	unseenKey = "Unseen"
	startKey  = "Start"
	endKey    = "End"
)

func keyOf(token text.Token) string {
	switch token {
	case text.Start:
		return startKey
	case text.End:
		return endKey
	default:
		return token.Key()
	}
}

// NewVocabulary knows the words that recur or are ever changed, and writes those that targets introduce.
func NewVocabulary(pairs []model.Pair, settings config.Model) *Vocabulary {
	var words text.Counter[string]
	var introduced text.Counter[text.Token]
	changed, styles := map[string]bool{}, text.NewVocabulary[string]()
	for _, pair := range pairs {
		styles.Add(pair.From)
		styles.Add(pair.To)
		source, target := newSentence(pair.Source), newSentence(pair.Target)
		for _, key := range source.keys.Entries() {
			words.Add(key)
			if !target.has(key) {
				changed[key] = true
			}
		}
		for _, key := range target.keys.Entries() {
			if !source.has(key) {
				words.Add(key)
				changed[key] = true
			}
		}
		for _, token := range pair.Target {
			if len(source.copiesOf(token)) == 0 {
				introduced.Add(token)
			}
		}
	}
	v := &Vocabulary{Words: text.NewVocabulary(unseenKey, startKey, endKey), Styles: styles}
	// Words introduced only once are half of a large output layer, and are too little known to gain from.
	const smallOutput = 1000
	if v.Output = model.NewTokenVocabulary(&introduced, 1, settings.Vocabulary); v.Output.Len() > smallOutput {
		v.Output = model.NewTokenVocabulary(&introduced, 2, settings.Vocabulary)
	}
	for _, key := range words.Commonest(settings.Vocabulary, func(key string) bool {
		return changed[key] || words.Count(key) > 1 && !text.IsNumber(key)
	}) {
		v.Words.Add(key)
	}
	for _, token := range v.Output.Entries()[reserved:] {
		v.Words.Add(token.Key())
	}
	for _, key := range v.Words.Entries() {
		v.Counts = append(v.Counts, words.Count(key))
	}
	v.Respelled = model.Respelled(pairs, func(token text.Token) bool { return text.IsNumber(token.Text) })
	return v
}

// isUnseen also holds for a number that a few pairs happened to change, which is no ground to change it again.
func (v *Vocabulary) isUnseen(token text.Token) bool {
	key := keyOf(token)
	return v.Words.ID(key) == 0 || text.IsNumber(key) && !slices.Contains(v.Respelled, key)
}

const (
	shapes       = text.Cases * text.Joins
	endings      = 1024
	endingLength = 3
)

// features are the rows of the three embeddings that add up to a token, for a list of tokens.
type features struct{ words, shapes, endings []int }

func newFeatures(tokens int) features {
	return features{make([]int, tokens), make([]int, tokens), make([]int, tokens)}
}

// set describes a token. The ending, hashed, is a hint to the grammar of a rare word.
func (f features) set(at int, token text.Token, v *Vocabulary) {
	key := keyOf(token)
	f.words[at], f.shapes[at] = v.Words.ID(key), int(token.Case())*text.Joins+int(token.Join)
	if letters := []rune(key); len(letters) > endingLength+1 && token.Text != "" {
		f.endings[at] = 1 + int(crc32.ChecksumIEEE([]byte(string(letters[len(letters)-endingLength:])))%(endings-1))
	}
}
