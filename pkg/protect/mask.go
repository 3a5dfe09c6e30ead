package protect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"restyle/pkg/text"
)

// The masks take turns, since a model copies unlike ones more surely. That of tags is no word.
const firstMask, masks, tagMask = text.FirstMask, text.Masks, text.FirstMask + text.Masks

func isMask(c rune) bool { return c >= firstMask && c <= tagMask }

// finder finds one sort of span.
type finder struct {
	kind       Kinds
	signs      []string // a line with none of them has no match; nil if there is no such shortcut
	pattern    *regexp.Regexp
	groups     bool // the spans are the match's groups
	wholeWords bool
	users      bool // it is of the terms to keep
	tag        bool // it stands around words, and not for one
}

const (
	inURL    = `[^\s<>"“”‘’()\x{3000}-\x{9fff}\x{ff00}-\x{ffef}`
	urlTail  = `(?:` + inURL + `]|\(` + inURL + `]*\))*(?:` + inURL + `.,;:!?'*\]` + "`" + `]|\(` + inURL + `]*\))`
	inDomain = `[\w\p{Latin}-]+`
)

var finders = []finder{
	{signs: strings.Split("\uf6e0\uf6e1\uf6e2\uf6e3\uf6e4\uf6e5\uf6e6\uf6e7\uf6e8", ""), pattern: regexp.MustCompile(`[\x{f6e0}-\x{f6e8}]+`)}, // the text's own
	{kind: URLs, signs: []string{"://", "ww.", "WW."}, pattern: regexp.MustCompile(`(?i)\b(?:[a-z][a-z0-9+]*://|www\.)` + urlTail)},
	{kind: URLs, signs: []string{".com", ".org", ".net", ".edu", ".gov", ".io", ".co."},
		pattern: regexp.MustCompile(`(?:` + inDomain + `\.)+(?:com|org|net|edu|gov|io|co)(?:\.[a-z]{2})?\b(?:/(?:` + urlTail + `)?)?`)},
	{kind: Emails, signs: []string{"@"}, pattern: regexp.MustCompile(`(?:mailto:)?[\w\p{Latin}][\w\p{Latin}.%+'-]*@` + inDomain + `(?:\.` + inDomain + `)+`)},
	// A backtick after a space opens a quotation in older text, and so closes no span.
	{kind: Code, signs: []string{"`", "</"}, pattern: regexp.MustCompile("(?s)```.+?```|``[^`]*(?:`[^`]+`[^`]*)+?``|``\\S[^`]*``|`[^`]*[^`\\s]`|" +
		`<(?:code|pre|kbd|script|style)\b.*?</(?:code|pre|kbd|script|style)>`)},
	{kind: Markup, signs: []string{"<", "*", "~~", "\x1b"}, pattern: regexp.MustCompile(`</?[A-Za-z][^<>]*>|\*+|~~|\x1b\[[\d;]*m`), tag: true},
	// These have finders of their own: beside a short alternative, an opening that never closes would be scanned again and again.
	{kind: Markup, signs: []string{"-->"}, pattern: regexp.MustCompile(`<!--.*?-->`), tag: true},
	{kind: Placeholders, signs: []string{"}}"}, pattern: regexp.MustCompile(`\{\{.*?\}\}`)},
	{kind: Placeholders, signs: []string{"%}"}, pattern: regexp.MustCompile(`\{%.*?%\}`)},
	{kind: Placeholders, signs: []string{"]]"}, pattern: regexp.MustCompile(`\[\[[^\]]*\]\]`)},
	{kind: Markup, signs: []string{"](", "]["}, pattern: regexp.MustCompile(`(!?\[)[^\[\]]*(\]\((?:[^()]|\([^()]*\))*\)|\]\[[^\[\]]*\])`), groups: true, tag: true},
	{kind: Markup, signs: []string{"&", `\`, "|", "[^", "]:"}, pattern: regexp.MustCompile(`&#?\w+;|\\[A-Za-z]+|\\[^\s\w]|\||\[\^[^\]\s]+\]:?|^\[[^\]]+\]:\s.*`)},
	{kind: Placeholders, signs: []string{"{", "}", "%", "$", "["}, pattern: regexp.MustCompile(`[$#%]?\{[^{}]*\}|[{}]|` +
		`%[A-Z_]+%|%(?:\d+\$|\(\w+\))?[-+#0]?\d*(?:\.\d+)?l{0,2}(?:[sdfgeiuxXqvr]\b|@)|%[%\d]|\$[A-Za-z_]\w*|\[[A-Z][A-Z\d_ ]+\]`)},
}

func (f finder) find(line string) (spans [][]int) {
	if f.signs != nil && !slices.ContainsFunc(f.signs, func(sign string) bool { return strings.Contains(line, sign) }) {
		return nil
	}
	for _, match := range f.pattern.FindAllStringSubmatchIndex(line, -1) {
		for f.wholeWords && withinWord(line, match[1]) { // a shorter term may start here too
			shorter := f.pattern.FindStringIndex(line[match[0]:max(match[0], match[1]-1)])
			if shorter == nil || shorter[0] > 0 || shorter[1] == 0 {
				break
			}
			match[1] = match[0] + shorter[1]
		}
		if f.groups {
			spans = slices.AppendSeq(spans, slices.Chunk(match[2:], 2))
		} else if match[0] < match[1] && (!f.wholeWords || !withinWord(line, match[0]) && !withinWord(line, match[1])) {
			spans = append(spans, match[:2])
		}
	}
	return spans
}

func withinWord(line string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(line[:at])
	after, _ := utf8.DecodeRuneInString(line[at:])
	inWord := func(c rune) bool {
		return (unicode.IsLetter(c) || unicode.IsDigit(c)) && !text.Unspaced([]string{string(c)})
	}
	return inWord(before) && inWord(after)
}

// Mask hides a line's spans, and lists them in order. Those that touch or overlap are one.
func (g *Guard) Mask(line string) (masked string, hidden []string) {
	type span struct {
		start, end int
		tag        bool
	}
	var spans []span
	for _, f := range g.finders {
		for _, found := range f.find(line) {
			if !f.users || !isPlain(line[found[0]:found[1]]) {
				spans = append(spans, span{found[0], found[1], f.tag})
			}
		}
	}
	if spans == nil {
		return line, nil
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		whole, mask := spans[i], firstMask+rune(len(hidden)%masks)
		for ; i < len(spans) && spans[i].start <= whole.end; i++ {
			whole.end, whole.tag = max(whole.end, spans[i].end), whole.tag && (spans[i].tag || spans[i].end <= whole.end)
		}
		if whole.tag {
			mask = tagMask
		}
		out.WriteString(line[done:whole.start] + string(mask))
		hidden, done = append(hidden, line[whole.start:whole.end]), whole.end
	}
	return out.String() + line[done:], hidden
}

// Unmask puts the first of the hidden spans back into tokens, and returns the others.
func Unmask(tokens []text.Token, hidden []string) (shown []text.Token, rest []string) {
	if len(hidden) == 0 {
		return tokens, nil
	}
	shown = slices.Clone(tokens)
	for i, token := range shown {
		if !masked(token) {
			continue
		}
		var word strings.Builder
		for _, c := range token.Text {
			if isMask(c) {
				word.WriteString(hidden[0])
				hidden = hidden[1:]
			} else {
				word.WriteRune(c)
			}
		}
		shown[i].Text = word.String()
	}
	return shown, hidden
}
