// Package subword reads Hugging Face's tokenizer.json, and gives the same ids as its library: for T5's unigram model,
// BERT's word pieces and GPT-2's byte pairs. It refuses a file with any part that it does not know.
package subword

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"restyle/pkg/fault"
	"restyle/pkg/hub"
)

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	Pieces        []string // by id
	ids           map[string]int
	added         []addedToken
	normalize     func(string) string
	split         func(string) []string
	encodeWord    func(ids []int, word string) []int
	before, after []int
}

type addedToken struct {
	ID      int
	Content string
}

// part is any normalizer, pre-tokenizer or post-processor.
type part struct {
	Type          string
	Normalizers   []*part
	Pretokenizers []*part
	Charsmap      []byte `json:"precompiled_charsmap"`
	Pattern       struct{ Regex, String string }
	Content       string
	Left          bool   `json:"strip_left"`
	Right         bool   `json:"strip_right"`
	Clean         bool   `json:"clean_text"`
	Chinese       bool   `json:"handle_chinese_chars"`
	StripAccents  *bool  `json:"strip_accents"`
	Lowercase     bool   `json:"lowercase"`
	PrefixSpace   *bool  `json:"add_prefix_space"`
	PrependScheme string `json:"prepend_scheme"`
	Single        []struct{ SpecialToken struct{ ID string } }
	CLS, SEP      [2]any // a piece and its id
}

type modelPart struct {
	Type        string
	Vocab       json.RawMessage
	Merges      json.RawMessage
	UnknownID   *int   `json:"unk_id"`
	Unknown     string `json:"unk_token"`
	Continuing  string `json:"continuing_subword_prefix"`
	LongestWord int    `json:"max_input_chars_per_word"`
	Bytes       bool   `json:"byte_fallback"`
}

// Read reads a tokenizer.json.
func Read(path string) (*Tokenizer, error) {
	var file struct {
		Added      []addedToken `json:"added_tokens"`
		Normalizer *part
		Splitter   *part `json:"pre_tokenizer"`
		Processor  *part `json:"post_processor"`
		Model      modelPart
	}
	if err := hub.ReadJSON(path, &file); err != nil {
		return nil, err
	}
	t := &Tokenizer{added: file.Added}
	var errs [4]error
	t.normalize, errs[0] = newNormalizer(file.Normalizer)
	t.split, errs[1] = newSplitter(file.Splitter)
	errs[2] = t.readModel(file.Model)
	if errs[2] == nil {
		errs[3] = t.readTemplate(file.Processor)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fault.Inputf("%s: %w", path, err)
	}
	return t, nil
}

func unsupported(what, name string) error {
	return fmt.Errorf("restyle does not have the %s %q", what, name)
}

func (t *Tokenizer) readModel(m modelPart) (err error) {
	switch { // older files name no type
	case m.Bytes:
		return unsupported("option", "byte_fallback")
	case m.UnknownID != nil:
		err = t.readUnigram(m)
	case m.Merges != nil:
		err = t.readBytePairs(m)
	case m.Type == "WordPiece":
		err = t.readWordPieces(m)
	default:
		return unsupported("model", m.Type)
	}
	for _, token := range t.added {
		if token.Content == "" || token.ID < 0 || token.ID > len(t.ids)+len(t.added) {
			return fmt.Errorf("its added token %d is damaged", token.ID)
		}
		t.Pieces = append(t.Pieces, make([]string, max(0, token.ID+1-len(t.Pieces)))...)
		t.Pieces[token.ID] = token.Content
	}
	return err
}

func (t *Tokenizer) readTemplate(p *part) error {
	if p == nil || p.Type == "ByteLevel" {
		return nil
	} else if p.Type != "TemplateProcessing" && p.Type != "BertProcessing" {
		return unsupported("post-processor", p.Type)
	}
	side, template := &t.before, []any{p.CLS[0], "", p.SEP[0]} // "" is the sentence
	if p.Single != nil {
		template = nil
	}
	for _, item := range p.Single {
		template = append(template, item.SpecialToken.ID)
	}
	for _, piece := range template {
		if piece == "" {
			side = &t.after
		} else if id := slices.Index(t.Pieces, fmt.Sprint(piece)); id >= 0 {
			*side = append(*side, id)
		} else {
			return fmt.Errorf("its vocabulary lacks %s", piece)
		}
	}
	return nil
}

// Plain encodes text as text, whatever it spells, and puts nothing around it.
func (t *Tokenizer) Plain(text string) (ids []int) {
	if text = t.normalize(text); text == "" {
		return nil
	}
	for _, word := range t.split(text) {
		ids = t.encodeWord(ids, word)
	}
	return ids
}

// Wrap puts the special tokens that the model expects around a sentence.
func (t *Tokenizer) Wrap(ids []int) []int { return slices.Concat(t.before, ids, t.after) }

// AppendWord encodes one word that has been normalised and split off already.
func (t *Tokenizer) AppendWord(ids []int, word string) []int { return t.encodeWord(ids, word) }

// IsAdded holds for a special token.
func (t *Tokenizer) IsAdded(id int) bool {
	return slices.ContainsFunc(t.added, func(token addedToken) bool { return token.ID == id })
}

// Keeps reports whether a character comes back from the ids as it was.
func (t *Tokenizer) Keeps(character rune) bool {
	_, known := t.ids[string(character)]
	return known && t.normalize(string(character)) == string(character)
}
