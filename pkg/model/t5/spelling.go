package t5

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/subword"
	"restyle/pkg/text"
)

// The base's first three ids, which the search numbers in another order.
const startID, endID, unknownID = 0, 1, 2

// firstSentinel marked a span to fill in, when T5 was pretrained.
const firstSentinel = "<extra_id_0>"

var reservedPieces = []string{"<pad>", "</s>", "<unk>"}

// spelling turns text into the base's ids and back without loss. What the base cannot spell, it reads and writes as
// stand-ins: pieces that the training text has no other use for.
type spelling struct {
	*Vocabulary
	tokenizer *subword.Tokenizer
	output    *text.Vocabulary[text.Token] // as the search numbers them
	unwritten []int                        // the special tokens and the stand-ins
	kept      map[rune]bool
}

func newSpelling(tokenizer *subword.Tokenizer, size int, v *Vocabulary) *spelling {
	s := &spelling{Vocabulary: v, tokenizer: tokenizer, output: text.NewVocabulary(text.Unknown, text.Start, text.End), kept: map[rune]bool{}}
	characters := map[int]string{}
	for character, id := range v.Characters {
		characters[id] = character
	}
	for id := len(reservedPieces); id < size; id++ {
		token := text.Token{Text: characters[id], Join: text.JoinLeft}
		if id < len(tokenizer.Pieces) && !tokenizer.IsAdded(id) && token.Text == "" {
			token = tokenOf(tokenizer.Pieces[id])
			if character, size := utf8.DecodeRuneInString(tokenizer.Pieces[id]); size == len(tokenizer.Pieces[id]) && token.Text != " " {
				s.kept[character] = tokenizer.Keeps(character)
			}
		}
		if _, known := s.output.Find(token); known || token.Text == "" || slices.Contains(v.StandIns, id) {
			token, s.unwritten = text.Token{Text: fmt.Sprint("\n", id)}, append(s.unwritten, id)
		}
		if id < len(tokenizer.Pieces) && tokenizer.Pieces[id] == firstSentinel {
			token = model.Gap
		}
		s.output.Add(token)
	}
	return s
}

// tokenOf makes a piece a token, such that Detokenize spells any run of them.
func tokenOf(piece string) text.Token {
	switch rest, spaced := strings.CutPrefix(piece, subword.Space); {
	case spaced && rest == "":
		return text.Token{Text: " ", Join: text.JoinLeft | text.JoinRight}
	case spaced:
		return text.Token{Text: rest}
	default:
		return text.Token{Text: piece, Join: text.JoinLeft}
	}
}

// pieces splits a line as the tokenizer does, but for each run that it would lose or alter, which is one token.
func (s *spelling) pieces(line string) (tokens []text.Token) {
	characters, word, run := []rune(line), []byte(subword.Space), []byte(nil)
	flush := func() {
		for _, id := range s.tokenizer.AppendWord(nil, string(word)) {
			tokens = append(tokens, tokenOf(s.tokenizer.Pieces[id]))
		}
		if len(run) > 0 {
			tokens = append(tokens, text.Token{Text: string(run), Join: text.JoinLeft})
		}
		word, run = word[:0], run[:0]
	}
	for i, character := range characters {
		separates := character == ' ' && i+1 < len(characters) && !unicode.IsSpace(characters[i+1])
		switch {
		case separates && (len(run) == 0 || s.spells(characters[i+1])): // so a phrase in another script is one run
			flush()
			word = append(word, subword.Space...)
		case string(character) == model.Gap.Text:
			word = bytes.TrimSuffix(word, []byte(subword.Space))
			flush()
			tokens = append(tokens, model.Gap)
		case s.kept[character]:
			if len(run) > 0 {
				flush()
			}
			word = utf8.AppendRune(word, character)
		case s.spells(character):
			flush()
			tokens = append(tokens, text.Token{Text: string(character), Join: text.JoinLeft})
		default:
			if len(run) == 0 {
				flush()
			}
			run = utf8.AppendRune(run, character)
		}
	}
	if line != "" {
		flush()
	}
	return tokens
}

func (s *spelling) spells(character rune) bool {
	return s.kept[character] || s.Characters[string(character)] > 0 || string(character) == model.Gap.Text
}

func (s *spelling) lacks(token text.Token) bool {
	return strings.ContainsFunc(token.Text, func(character rune) bool { return !s.spells(character) })
}

// Spell implements model.Speller.
func (s *spelling) Spell(words []text.Token) []text.Token { return s.pieces(text.Detokenize(words)) }

// Output implements model.Model.
func (s *spelling) Output() *text.Vocabulary[text.Token] { return s.output }

// MustCopy implements model.Model, for words and for pieces.
func (s *spelling) MustCopy(token text.Token) bool {
	return (text.IsNumber(token.Text) || s.lacks(token) && token.Text != " ") && !slices.Contains(s.Respelled, token.Key())
}

// Prompt is what the model reads before a source: the style to write, and a mark for the kind of source.
func (s *spelling) Prompt(direction corpus.Direction) string {
	style := strings.TrimSpace(direction.To)
	if s.lacks(text.Token{Text: strings.ReplaceAll(style, " ", "")}) {
		style = fmt.Sprint(crc32.ChecksumIEEE([]byte(style)))
	}
	switch {
	case s.Instruction != "":
		return s.Instruction
	case direction.From == direction.To:
		return style + "."
	case strings.HasSuffix(direction.From, model.BackTranslated):
		return style + ","
	default:
		return style + ":"
	}
}

// baseID is the id that the base reads for a number in a lexicon.
func (s *spelling) baseID(number int) int {
	switch own := number - s.output.Len(); {
	case number < len(reservedPieces):
		return [...]int{search.Unknown: unknownID, search.Start: startID, search.End: endID}[number]
	case own < 0:
		return number
	case own < len(s.StandIns):
		return s.StandIns[own]
	default:
		return unknownID
	}
}

// numberSource adds the source's own tokens to the lexicon.
func (s *spelling) numberSource(input model.Input, lexicon text.Lexicon) []int {
	return slices.Concat(s.tokenizer.Plain(s.Prompt(input.Direction)), s.numberWords(input.Source, lexicon), []int{endID})
}

func (s *spelling) numberWords(words []text.Token, lexicon text.Lexicon) (ids []int) {
	for _, token := range s.clipped(words) {
		ids = append(ids, s.baseID(lexicon.Add(token)))
	}
	return ids
}

func (s *spelling) clipped(words []text.Token) []text.Token {
	pieces := s.Spell(words)
	return pieces[:min(len(pieces), model.MostPieces)]
}

func (s *spelling) number(pair model.Pair) (source, target []int) {
	lexicon := text.NewLexicon(s.output)
	source = s.numberSource(pair.Input, lexicon)
	for _, number := range lexicon.Numbers(s.clipped(pair.Target)) {
		target = append(target, s.baseID(number))
	}
	return source, append(target, endID)
}

// disguised now and then makes a few words that a pair keeps unspellable, so that the model learns to copy stand-ins.
func disguised(pair model.Pair, random *rand.Rand) model.Pair {
	const share, mostWords, privateUse = 0.04, 4, 0xe000
	if random.Float64() >= share || len(pair.Source) == 0 {
		return pair
	}
	pair.Source, pair.Target = slices.Clone(pair.Source), slices.Clone(pair.Target)
	for n := range 1 + random.IntN(mostWords) {
		word := pair.Source[random.IntN(len(pair.Source))]
		if !slices.Contains(pair.Target, word) {
			continue
		}
		for _, side := range [][]text.Token{pair.Source, pair.Target} {
			for i := range side {
				if side[i] == word {
					side[i].Text = string(rune(privateUse + n))
				}
			}
		}
	}
	return pair
}
