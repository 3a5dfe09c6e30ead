package corpus_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/protect"
)

func TestFindingsNameTheirLines(t *testing.T) {
	findings := func(spoil func(old, plain []string)) string {
		var old, plain []string
		random := rand.New(rand.NewPCG(1, 1))
		for range 200 {
			word := func() string { return string([]rune{'a' + random.Int32N(26), 'a' + random.Int32N(26), 'x'}) }
			topic := strings.Join([]string{word(), word(), word(), word()}, " ")
			old, plain = append(old, "thou shalt "+topic), append(plain, "you will "+topic)
		}
		dev := old[0]
		spoil(old, plain)
		folder := files{"a-to-b/train.a.txt": strings.Join(old, "\n"), "a-to-b/train.b.txt": strings.Join(plain, "\n"), "a-to-b/dev.a.txt": "new\n" + dev}.write(t)
		c, err := corpus.Read([]string{folder}, uncut)
		if err != nil {
			t.Fatal(err)
		}
		c.Inspect(protect.Rules{})
		return strings.ReplaceAll(strings.Join(c.Notes, "\n"), folder+"/a-to-b/", "")
	}
	const leak = "dev.a.txt, line 2: a-to-b has a source that is also in training, which flatters its scores (1 dev row in all)"
	if got := findings(func(_, _ []string) {}); got != leak {
		t.Errorf("clean pairs gave %s", got)
	}
	for want, spoil := range map[string]func(old, plain []string){
		"train.a.txt, line 101: a-to-b looks shifted":   func(_, plain []string) { copy(plain[100:], plain[101:]) },
		"train.a.txt, line 8: a-to-b looks swapped":     func(old, plain []string) { old[7], plain[7] = plain[7], old[7] },
		"train.a.txt, line 10: a-to-b has a duplicate":  func(old, plain []string) { old[9], plain[9] = old[3], plain[3] },
		"train.a.txt, line 21: a-to-b changes a number": func(_, plain []string) { copy(plain[20:], slices.Repeat([]string{"call 555"}, 9)) },
	} {
		if got := findings(spoil); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestProseAndPackedFiles(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte("Packed line.\n"))
	_ = writer.Close()
	folder := files{
		"corpus/Cafe\u0301 v1.2.TXT.gz": packed.String(),
		"notes/a/wrapped.txt":           "This paragraph was wrapped by hand at about sixty columns and\nso runs on. Dr. Li ends it.\n",
		"notes/b.md":                    "# Title\n\n- An item. Another.\n\n```\ncode\n```\n---\n",
		"notes/c.txt":                   "one short line\nand a second\n",
		"notes/.git/x.txt":              "hidden", "notes/d.pdf": "",
	}.write(t)
	c, err := corpus.Read([]string{folder + "/corpus"}, uncut, corpus.Prose{Style: "mine", Path: folder + "/notes"}, corpus.Prose{Style: "CAFÉ V1.2", Path: folder + "/notes/c.txt"})
	if err != nil {
		t.Fatal(err)
	}
	c.Divide(config.Data{Unit: c.Unit(config.Data{Unit: "auto"})})
	want := map[string][]string{
		"Café v1.2": {"Packed line.", "one short line", "and a second"},
		"mine":      {"This paragraph was wrapped by hand at about sixty columns and so runs on.", "Dr. Li ends it.", "Title", "An item.", "Another.", "one short line", "and a second"},
	}
	if diff := cmp.Diff(want, c.Unpaired); diff != "" || fmt.Sprint(c.Tasks) != "[Café v1.2-to-mine mine-to-Café v1.2]" || !strings.Contains(c.Notes[0], "d.pdf") {
		t.Error(diff, c.Tasks, c.Notes)
	}
}

func TestParagraphsAreCutWhereTheirSentencesMatch(t *testing.T) {
	path := files{"t.tsv": "a\tb\nThe red cat sat. A dog ran far. Some birds sang loudly. Rain fell.\tHello! The red cat rested. Birds sang loudly. Rain came.\n"}.write(t) + "/t.tsv"
	for settings, want := range map[*config.Data][]corpus.Row{
		{Unit: "sentence"}: {row("The red cat sat.", "Hello! The red cat rested."), row("Some birds sang loudly.", "Birds sang loudly."), row("Rain fell.", "Rain came.")},
		{Unit: "auto", MaxTokens: 12}: {
			row("The red cat sat. A dog ran far.", "Hello! The red cat rested."), row("Some birds sang loudly. Rain fell.", "Birds sang loudly. Rain came."),
		},
	} {
		c, err := corpus.Read([]string{path}, *settings)
		if err != nil {
			t.Fatal(err)
		}
		settings.Unit = c.Unit(*settings)
		if c.Divide(*settings); !cmp.Equal(want, c.Tasks[0].Rows[corpus.Train]) || !strings.Contains(c.Notes[0], "cut 1 pair into") {
			t.Errorf("by %s: %q, with the notes %q", settings.Unit, c.Tasks[0].Rows[corpus.Train], c.Notes)
		}
	}
}
