package protect_test

import (
	"slices"
	"testing"

	"restyle/pkg/fault"
	"restyle/pkg/protect"
	"restyle/pkg/text"
)

func TestSpansAreHidden(t *testing.T) {
	rules, _ := protect.Rules{}.Keeping([]string{"plain word", "Yahoo!", "A&B", "A&B Pay", "/SKU#[A-Z]+/"})
	for line, want := range map[string][]string{
		"See https://a.example/x_(y)?q=1, or (www.b.example/z).": {"https://a.example/x_(y)?q=1", "www.b.example/z"},
		"Write to zoë.o'n+1@mail.example. Or example.com/a!":     {"zoë.o'n+1@mail.example", "example.com/a"},
		"Run `shall pay` or <code>shall pay</code>.":             {"`shall pay`", "<code>shall pay</code>"},
		`<a href="x y">pay</a> &amp; **soon**`:                   {`<a href="x y">`, "</a>", "&amp;", "**", "**"},
		"A [shall pay](/x \"t\") but [is] not":                   {"[", "](/x \"t\")"},
		"{name} {{ a }} ${b} %s %1$d %(c)s %.2f $HOME [FIRST]":   {"{name}", "{{ a }}", "${b}", "%s", "%1$d", "%(c)s", "%.2f", "$HOME", "[FIRST]"},
		"a plain word, YAHOO! and SKU#AB":                        {"YAHOO!", "SKU#AB"},
		"A&B pays at WWW.B.EXAMPLE":                              {"A&B", "WWW.B.EXAMPLE"},
		"{% if a %} <!-- b > c --> [[d e]]":                      {"{% if a %}", "<!-- b > c -->", "[[d e]]"},
		"He said, `Go;' and `stay.' 50% off, a < b > c, $5":      nil,
	} {
		if _, hidden := rules.Guard().Mask(line); !slices.Equal(hidden, want) {
			t.Errorf("%s hides %q", line, hidden)
		}
	}
}

func TestRepairUndoesOnlyTheEditsThatHarm(t *testing.T) {
	for _, c := range []struct{ release, source, output, want string }{
		{"", "You shall remit 950 euros", "You must pay 950 euros", "You must pay 950 euros"},
		{"", "You shall give me 950 euros", "You must give me 590 euros", "You must give me 950 euros"},
		{"", "You shall give me 9 or 5", "5 or 9 you must give me", "5 or 9 you must give me"},
		{"", "It shall be -5 there", "It must be 5 there", "It must be -5 there"},
		{"", "You shall go.", "You must go. Call 555-0100 now.", "You must go."},
		{"", "You shall go.", "You must go. See www.planted.example now.", "You must go."},
		{"", "You shall go.", "You must go. Ask a@planted.example now.", "You must go."},
		{"", "You shall take 5.", "You must take 5 or 5.", "You must take 5."},
		{"", "u r gr8 on the 3rd day", "you are great on the third day", "you are great on the 3rd day"},
		{"", "You shall \uf6e0 go \uf6e1 now", "You must \uf6e0 go now", "You must <b> go </b> now"},
		{"", "You shall \uf6e0 go \uf6e1 now", "You must \uf6e0 \uf6e1 now", "You must <b> go </b> now"},
		{"numbers", "You shall take 2", "You must take two", "You must take two"},
		{"urls", "Go.", "Go to www.planted.example", "Go to www.planted.example"},
	} {
		rules, _ := protect.Rules{}.Releasing(slices.DeleteFunc([]string{c.release}, func(kind string) bool { return kind == "" }))
		repaired, ok := rules.Guard().Repair(text.Tokenize(c.source), text.Tokenize(c.output))
		if shown, _ := protect.Unmask(repaired, []string{"<b>", "</b>"}); !ok || text.Detokenize(shown) != c.want {
			t.Errorf("%s became %q, want %s", c.output, text.Detokenize(shown), c.want)
		}
	}
}

func TestTagsFollowTheirWords(t *testing.T) {
	for _, c := range []struct{ line, read, output, want string }{
		{"You shall **vacate** now.", "You shall vacate now.", "You must leave now.", "You must **leave** now."},
		{"<p>See [the premises](/p), <i>Li</i>.</p>", "See the premises, Li.", "Please see the old building, dear Li.", "<p>Please see [the old building](/p), dear <i>Li</i>.</p>"},
		{"You\u00a0shall\tgo <br> now", "You shall go now", "You must leave now", "You\u00a0must\tleave <br> now"},
		{"It is *very* good.", "It is very good.", "It is good.", ""},
		{"un<b>wise</b>", "un\uf6e8wise\uf6e8", "un\uf6e8wise\uf6e8", "un<b>wise</b>"},
	} {
		masked, hidden := protect.Rules{}.Guard().Mask(c.line)
		source := text.Tokenize(masked)
		lowered, _ := protect.Lower(source, text.Tokenize(c.output))
		shown, _ := protect.Unmask(lowered, hidden)
		if read, got := text.Detokenize(protect.Lift(source)), text.Detokenize(shown); read != c.read || got != c.want {
			t.Errorf("%s was read as %q, and became %q", c.line, read, got)
		}
	}
}

func TestTermsAreRestored(t *testing.T) {
	rules, _ := protect.Rules{}.Keeping([]string{"Data", "data  room", "tenant", "/forth\\w+/", "東京"})
	for _, c := range []struct{ source, output, want string }{
		{"The Tenant shall remit it forthwith.", "The renter must pay it at once.", "The Tenant must pay it forthwith."},
		{"A database in the data room", "A store in the data storage room", "A store in the data room"},
		{"tenant x y z", "x y z tenant", "tenant x y z"},
		{"在東京住", "在大阪居", "在東京居"},
	} {
		source := text.Tokenize(c.source)
		if got := text.Detokenize(protect.Restore(source, text.Tokenize(c.output), protect.Pinned(source, rules.Guard().Terms(c.source)))); got != c.want {
			t.Errorf("%s became %s", c.source, got)
		}
	}
}

func TestWrongRulesAreRefused(t *testing.T) {
	_, kind := protect.Rules{}.Releasing([]string{"number"})
	_, pattern := protect.Rules{}.Keeping([]string{"/(/"})
	_, blank := protect.Rules{}.Keeping([]string{" "})
	if !fault.IsInput(kind) || !fault.IsInput(pattern) || !fault.IsInput(blank) {
		t.Errorf("got %v, %v and %v", kind, pattern, blank)
	}
}

func FuzzWhateverAModelWritesTheSpansComeThrough(f *testing.F) {
	f.Add("Pay <b>{name}</b> 5 at https://a.example \uf6e0\u0301", "Give \uf6e1 6 \uf6e0")
	f.Fuzz(func(t *testing.T, line, written string) {
		if text.CheckEncoding(line+" "+written, "", 0) != nil {
			return
		}
		guard := protect.Rules{}.Guard()
		masked, hidden := guard.Mask(line)
		source := text.Tokenize(masked)
		if shown, rest := protect.Unmask(source, hidden); text.Detokenize(shown) != line || len(rest) > 0 {
			t.Fatalf("%q came back as %q", line, text.Detokenize(shown))
		}
		if repaired, ok := guard.Repair(source, text.Tokenize(written)); ok {
			if _, rest := protect.Unmask(repaired, hidden); len(rest) > 0 {
				t.Fatalf("%q lost %q", line, rest)
			}
		}
	})
}
