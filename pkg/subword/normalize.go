package subword

import (
	"bytes"
	"encoding/binary"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
)

func trimLeft(s string) string  { return strings.TrimLeftFunc(s, unicode.IsSpace) }
func trimRight(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

func newNormalizer(p *part) (func(string) string, error) {
	if p == nil {
		p = &part{Type: "Sequence"}
	}
	var steps []func(string) string
	switch p.Type {
	case "Sequence":
		for _, inner := range p.Normalizers {
			step, err := newNormalizer(inner)
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
	case "Strip":
		if p.Left {
			steps = append(steps, trimLeft)
		}
		if p.Right {
			steps = append(steps, trimRight)
		}
	case "Replace":
		pattern, err := regexp.Compile(p.Pattern.Regex + regexp.QuoteMeta(p.Pattern.String))
		return func(s string) string { return pattern.ReplaceAllLiteralString(s, p.Content) }, err
	case "Precompiled":
		m, err := newCharsmap(p.Charsmap)
		return m.normalize, err
	case "BertNormalizer":
		return p.normalizeForBERT, nil
	default:
		return nil, unsupported("normalizer", p.Type)
	}
	return func(s string) string {
		for _, step := range steps {
			s = step(s)
		}
		return s
	}, nil
}

// charsmap is SentencePiece's rules: a double-array trie whose values are offsets of replacements, each ended by a zero.
type charsmap struct{ trie, replacements []byte }

func newCharsmap(data []byte) (charsmap, error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return charsmap{}, errors.New("its precompiled_charsmap is damaged")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return charsmap{data[4:end], data[end:]}, nil
}

func (m charsmap) unit(at uint32) uint32 {
	if int(at) >= len(m.trie)/4 {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*at:])
}

// replacement is that of the shortest rule that s starts with. As in Hugging Face's library, it replaces all of s.
func (m charsmap) replacement(s string) ([]byte, bool) {
	const isValue, hasLeaf, isFar = 1 << 31, 1 << 8, 1 << 9
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & isFar >> 6) }
	at := offset(m.unit(0))
	for _, label := range []byte(s) {
		at ^= uint32(label)
		unit := m.unit(at)
		if label == 0 || unit&(isValue|0xff) != uint32(label) {
			break
		}
		if at ^= offset(unit); unit&hasLeaf != 0 {
			replacement, _, _ := bytes.Cut(m.replacements[min(int(m.unit(at)&^isValue), len(m.replacements)):], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

func (m charsmap) normalize(s string) string {
	const longestCluster = 5 // in bytes; a longer one is looked up a character at a time
	var out []byte
	for state := -1; s != ""; {
		var cluster string
		cluster, s, _, state = uniseg.FirstGraphemeClusterInString(s, state)
		if replacement, found := m.replacement(cluster); found && len(cluster) <= longestCluster {
			out = append(out, replacement...)
			continue
		}
		for _, character := range cluster {
			replacement, found := m.replacement(string(character))
			if !found {
				replacement = []byte(string(character))
			}
			out = append(out, replacement...)
		}
	}
	return string(out)
}

// ideographs are the blocks of Han that BERT sets apart.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4dbf, Stride: 1}, {Lo: 0x4e00, Hi: 0x9fff, Stride: 1}, {Lo: 0xf900, Hi: 0xfaff, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1}, {Lo: 0x2a700, Hi: 0x2b81f, Stride: 1}, {Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1}, {Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}

func (p *part) normalizeForBERT(s string) string {
	stripAccents := p.Lowercase && p.StripAccents == nil || p.StripAccents != nil && *p.StripAccents
	if stripAccents {
		s = norm.NFD.String(s)
	}
	var out strings.Builder
	for _, r := range s {
		control := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && !strings.ContainsRune("\t\n\r", r)
		switch {
		case p.Clean && (control || r == unicode.ReplacementChar), stripAccents && unicode.Is(unicode.Mn, r):
		case p.Chinese && unicode.Is(ideographs, r):
			out.WriteString(" " + string(r) + " ")
		case p.Lowercase:
			out.WriteRune(unicode.ToLower(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
