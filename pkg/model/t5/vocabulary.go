package t5

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/model"
	"restyle/pkg/subword"
	"restyle/pkg/text"
)

// Vocabulary is what an agent adds to its base's.
type Vocabulary struct {
	StandIns   []int          `json:"stand_ins"`            // for a sentence's unspellable runs, in their order
	Characters map[string]int `json:"characters,omitempty"` // the stand-ins of those that targets introduce
	Respelled  []string       `json:"respelled,omitempty"`  // the numbers and unspellable words that targets nearly always replace
	// Instruction, if set, is the prompt of a base that is used as it is.
	Instruction string `json:"-"`
}

// NewVocabulary chooses stand-ins that the pairs do not use. It refuses text that the base mostly cannot spell.
func NewVocabulary(w *libtorch.Worker, pairs []model.Pair, settings config.Model) (*Vocabulary, error) {
	const standIns, mostCharacters = 32, 64
	base, err := Open(context.Background(), w, settings.Pretrained)
	if err != nil {
		return nil, err
	}
	v := &Vocabulary{Characters: map[string]int{}}
	s := newSpelling(base.Tokenizer, len(base.Tokenizer.Pieces), v)
	var words text.Counter[text.Token]
	var introduced text.Counter[rune]
	for _, pair := range pairs {
		words.Add(pair.Source...)
		for _, word := range pair.Target {
			words.Add(word)
			for _, character := range word.Text {
				if !s.kept[character] && !unicode.IsSpace(character) && !strings.ContainsRune(text.Detokenize(pair.Source), character) {
					introduced.Add(character)
				}
			}
		}
	}
	used, balance := map[text.Token]bool{}, 0
	for _, word := range words.Commonest(math.MaxInt, func(text.Token) bool { return true }) {
		for _, piece := range s.pieces(word.Text) {
			used[piece] = true
		}
		if balance += words.Count(word); s.lacks(word) {
			balance -= 2 * words.Count(word)
		}
	}
	if balance < 0 {
		return nil, fault.Inputf("%s cannot spell most words of this text: set pretrained to a T5 for its language, or use the default model", base.Name)
	}
	spare := s.spare(used)
	v.StandIns, spare = spare[:min(standIns, len(spare))], spare[min(standIns, len(spare)):]
	for i, character := range introduced.Commonest(min(mostCharacters, len(spare)), func(c rune) bool { return introduced.Count(c) > 1 }) {
		v.Characters[string(character)] = spare[i]
	}
	v.Respelled = model.Respelled(pairs, s.MustCopy)
	return v, nil
}

// spare lists the unused pieces that go on a word, commonest first. Those of another language lead, since a model
// copies them well and has no wish to write them.
func (s *spelling) spare(used map[text.Token]bool) []int {
	var foreign, plain []int
	for id, piece := range s.tokenizer.Pieces {
		letters := utf8.RuneCountInString(piece)
		switch {
		case used[tokenOf(piece)] || letters < 2 || strings.HasPrefix(piece, subword.Space) || s.tokenizer.IsAdded(id):
		case strings.ContainsFunc(piece, func(c rune) bool { return !unicode.IsLetter(c) }):
		case letters < len(piece):
			foreign = append(foreign, id)
		default:
			plain = append(plain, id)
		}
	}
	slices.Reverse(plain) // the rarest, which later text is least likely to need
	return append(foreign, plain...)
}
