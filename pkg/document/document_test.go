package document_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/document"
)

func rewritten(whole string, wrapped bool, rewrite func(string) string) string {
	var blocks []string
	for _, block := range document.Blocks(strings.SplitSeq(whole, "\n"), wrapped) {
		layout := block.Layout()
		prose := layout.Prose
		if prose != "" {
			prose = rewrite(prose)
		}
		blocks = append(blocks, layout.With(prose))
	}
	return strings.Join(blocks, "\n")
}

func TestLayoutIsKept(t *testing.T) {
	const before = "---\ntitle: shall vacate\n---\n# All shall vacate\nThey shall vacate.\n\n" +
		"1. It is agreed that the tenant shall\r\n   vacate and that the owner shall vacate too.\r\n2. You shall\n\n" +
		"> From the first of the month we all shall\n> vacate.\n\n```go\nshall vacate\n\n```\nDear Sir,\nYou shall vacate.\n"
	const after = "---\ntitle: shall vacate\n---\n# All have to go\nThey have to go.\n\n" +
		"1. It is agreed that the tenant have\r\n   to go and that the owner have to go too.\r\n2. You shall\n\n" +
		"> From the first of the month we all have\n> to go.\n\n```go\nshall vacate\n\n```\nDear Sir,\nYou have to go.\n"
	if diff := cmp.Diff(after, rewritten(before, true, strings.NewReplacer("shall vacate", "have to go").Replace)); diff != "" {
		t.Error(diff)
	}
}

func TestAFenceMayHaveAnyInfoString(t *testing.T) {
	if got := rewritten("```js {1,3}\ncode\n```\nprose", false, strings.ToUpper); got != "```js {1,3}\ncode\n```\nPROSE" {
		t.Error(got)
	}
}

func TestLinesStayApartUnlessWrapped(t *testing.T) {
	got := rewritten("a line that is long enough to be wrapped\nand another", false, func(prose string) string { return "<" + prose + ">" })
	if got != "<a line that is long enough to be wrapped>\n<and another>" {
		t.Error(got)
	}
}

func FuzzNoLineIsLostOrGained(f *testing.F) {
	f.Add("- a line that is long enough to be wrapped\n  and another\n```\n", "x y z", true)
	f.Fuzz(func(t *testing.T, whole, prose string, wrapped bool) {
		if got := rewritten(whole, wrapped, strings.Clone); got != whole {
			t.Fatalf("%q became %q", whole, got)
		}
		got := rewritten(whole, wrapped, func(string) string { return strings.ReplaceAll(prose, "\n", "") })
		if strings.Count(got, "\n") != strings.Count(whole, "\n") {
			t.Fatalf("%q became %q", whole, got)
		}
	})
}
