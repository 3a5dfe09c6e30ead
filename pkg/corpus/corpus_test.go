package corpus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
)

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range f {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return folder
}

func row(source string, references ...string) corpus.Row {
	return corpus.Row{Source: source, References: references}
}

func read(t *testing.T, settings config.Data, paths ...string) *corpus.Corpus {
	t.Helper()
	c, err := corpus.Load(paths, settings)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var uncut = config.Data{MaxTokens: 10}

func TestFolder(t *testing.T) {
	const task = "up-to-date-to-Olde v.2/"
	c := read(t, uncut, files{
		"up-to-date.txt":              "loose\n\n",
		"judge/up-to-date.txt":        "judged\r",
		task + "train.up-to-date.txt": "\ufeffyou\r\n\r\nlonely\r\n" + strings.Repeat("long ", 11) + "\r\n\r\n",
		task + "train.Olde v.2.txt":   "thou\n\n\nshort",
		task + "dev.up-to-date.txt":   "\xff\xfeh\x00i\x00",
		task + "test.up-to-date.txt":  "yes\n",
		task + "test.Olde v.2.txt":    "aye\n",
		task + "test.Olde v.2.2.txt":  "yea\n",
		task + ".DS_Store":            "",
	}.write(t))
	want := &corpus.Corpus{
		Tasks: []*corpus.Task{{From: "up-to-date", To: "Olde v.2", Rows: map[corpus.Split][]corpus.Row{
			corpus.Train: {row("you", "thou")}, corpus.Dev: {row("hi")}, corpus.Test: {row("yes", "aye", "yea")},
		}}},
		Unpaired: map[string][]string{"up-to-date": {"loose"}},
		Judge:    map[string][]string{"up-to-date": {"judged"}},
		Notes:    c.Notes,
	}
	if diff := cmp.Diff(want, c, cmpopts.IgnoreUnexported(corpus.Task{})); diff != "" {
		t.Error(diff)
	}
	if len(c.Notes) != 2 || !strings.Contains(c.Notes[0], "1 pair that had a blank side") || !strings.Contains(c.Notes[1], "max_tokens") {
		t.Errorf("what was dropped is not noted: %q", c.Notes)
	}
}

func TestEveryOrderedPairIsATaskWithoutTaskFolders(t *testing.T) {
	c := read(t, uncut, files{"a.txt": "x", "b.txt": "y", "c.txt": "z"}.write(t))
	if got := fmt.Sprint(c.Tasks); got != "[a-to-b a-to-c b-to-a b-to-c c-to-a c-to-b]" {
		t.Error(got)
	}
}

func TestTableFormatsAgree(t *testing.T) {
	tables := files{
		"plain.csv":  "new,Old\n\"\"\"Hi,\"\" you\",Hail\nsolo,\n,alone\n",
		"excel.CSV":  "\ufeffnew;Old;\r\n\"\"\"Hi,\"\" you\";Hail;\r\n;;\r\nsolo;;\r\n;alone;\r\n",
		"bare.tsv":   "new\tOld\n\"Hi,\" you\tHail\nsolo\n\talone\n",
		"quoted.tsv": "new\tOld\n\"\"\"Hi,\"\" you\"\tHail\nsolo\t\n\talone\n",
		"rows.jsonl": `{"Old": "alone"}` + "\n" + `{"new": "\"Hi,\" you", "Old": "Hail"}` + "\n\n" + `{"Old": null, "new": "solo"}`,
	}
	folder := tables.write(t)
	for name := range tables {
		c := read(t, uncut, filepath.Join(folder, name))
		got := []any{c.Tasks[0].String(), c.Tasks[0].Rows[corpus.Train], c.Unpaired}
		want := []any{"new-to-Old", []corpus.Row{row(`"Hi," you`, "Hail")}, map[string][]string{"new": {"solo"}, "Old": {"alone"}}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(name, diff)
		}
	}
}

func TestQuotedSpeechInTSVKeepsItsMarksAndRows(t *testing.T) {
	for content, want := range map[string][]corpus.Row{
		"a\tb\n\"Go.\"\tDepart.\n":                   {row(`"Go."`, "Depart.")},
		"a\tb\n\"Go.\tDepart.\nNow.\"\tForthwith.\n": {row(`"Go.`, "Depart."), row(`Now."`, "Forthwith.")},
		"a\tb\n\"Go.\nNow.\"\tDepart.\n":             {row("Go.\nNow.", "Depart.")},
	} {
		c := read(t, uncut, filepath.Join(files{"t.tsv": content}.write(t), "t.tsv"))
		if diff := cmp.Diff(want, c.Tasks[0].Rows[corpus.Train]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestColumnsAndSeveralCorpora(t *testing.T) {
	folder := files{"one.csv": "id,b,a,c\n1,B,A,C\n", "two.csv": "c,a,b\nC,A,B\n"}.write(t)
	c := read(t, config.Data{Source: "a", Targets: []string{"b", "c"}, MaxTokens: 9}, folder+"/one.csv", folder+"/two.csv")
	var directions []corpus.Direction
	for _, task := range c.Tasks[:3] {
		directions = append(directions, task.Direction)
	}
	if got := fmt.Sprint(directions, c.Tasks[0].Rows); got != "[one/a-to-one/b one/a-to-one/c two/a-to-two/b] map[train:[{A [B]}]]" {
		t.Error(got)
	}
	for request, want := range map[[2]string]string{
		{"", "c"}: "one/a-to-one/c", {"two/a", "b"}: "two/a-to-two/b", {"", "b"}: "several tasks", {"", "d"}: "unknown style", {"b", "a"}: "no task",
	} {
		if got, err := corpus.Resolve(directions, request[0], request[1]); got.String() != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%v: got %v, %v; want %s", request, got, err, want)
		}
	}
}

func TestBadDataIsNamed(t *testing.T) {
	for want, f := range map[string]files{
		"train.b.txt has 1 line but":      {"a-to-b/train.a.txt": "1\n2\n", "a-to-b/train.b.txt": "1\n"},
		"has no train.b.txt":              {"a-to-b/train.a.txt": "1\n"},
		"valid.a.txt does not fit":        {"a-to-b/valid.a.txt": "1\n"},
		"test.b.3.txt does not fit":       {"a-to-b/test.a.txt": "1", "a-to-b/test.b.txt": "1", "a-to-b/test.b.3.txt": "1"},
		"a.txt, line 2: not valid UTF-8":  {"a.txt": "fine\ncaf\xe9\n"},
		"holds no text":                   {"a.txt": "\n"},
		"t.csv, line 3: 3 cells":          {"t.csv": "a,b\n1,2\n1,2,3\n"},
		"t.csv, line 2: not valid UTF-8":  {"t.csv": "a,b\n\xe9,2\n"},
		"on line 2":                       {"t.csv": "a,b\n\"1,2\n"},
		"data.source=NAME":                {"t.csv": "a,b,c\n1,2,3\n"},
		`two columns named "a"`:           {"t.csv": "a,a\n1,2\n"},
		"t.jsonl, line 2: not an object":  {"t.jsonl": "{\"a\": \"1\", \"b\": \"2\"}\n[1]\n"},
		"t.jsonl, line 1: b is not text":  {"t.jsonl": `{"a": "1", "b": ["2"]}`},
		"neither a corpus folder nor a .": {"t.docx": ""},
	} {
		path := f.write(t)
		for name := range f {
			if strings.HasPrefix(name, "t.") {
				path = filepath.Join(path, name)
			}
		}
		if _, err := corpus.Load([]string{path}, uncut); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func numbered(format string, count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, format+"\n", i)
	}
	return lines.String()
}

func TestCutIsStableAndKeepsSidesApart(t *testing.T) {
	settings := config.Data{DevShare: 0.1, TestShare: 0.1, Reserve: 0.1, MaxTokens: 9}
	cut := func(count int) *corpus.Corpus {
		a, b := numbered("a %d", count), numbered("b %d", count)
		return read(t, settings, files{
			"a.txt": a, "b.txt": b,
			"a-to-b/train.a.txt": a + strings.ToUpper(a), "a-to-b/train.b.txt": b + b,
			"b-to-a/train.b.txt": b, "b-to-a/train.a.txt": a,
		}.write(t))
	}
	small, large := cut(500), cut(1000)
	trained := strings.ToLower(fmt.Sprintf("%q %q %q", large.Tasks[0].Rows[corpus.Train], large.Tasks[1].Rows[corpus.Train], large.Unpaired))
	for i, task := range large.Tasks {
		for _, split := range corpus.Splits {
			for _, source := range corpus.Sources(small.Tasks[i].Rows[split]) {
				if !slices.Contains(corpus.Sources(task.Rows[split]), source) {
					t.Fatalf("added rows moved %q out of %s", source, split)
				}
			}
			for _, r := range task.Rows[split] {
				for _, side := range []string{r.Source, r.References[0]} {
					if split != corpus.Train && strings.Contains(trained, fmt.Sprintf("%q", strings.ToLower(side))) {
						t.Fatalf("%q is in %s and in training", side, split)
					}
				}
			}
		}
	}
	if dev := len(large.Tasks[1].Rows[corpus.Dev]); dev < 70 || dev > 130 {
		t.Errorf("%d of 1,000 rows are dev, want about 100", dev)
	}
}

func TestSuppliedSetsAndEarlierTasksStayOutOfUnpairedText(t *testing.T) {
	row := func(source, target string) []corpus.Row {
		return []corpus.Row{{Source: source, References: []string{target}}}
	}
	task := &corpus.Task{From: "a", To: "b", Rows: map[corpus.Split][]corpus.Row{
		corpus.Train: append(row("kept", "as it is"), row("old dev", "a new rewrite")...), corpus.Test: row("x", "The answer."),
	}}
	c := &corpus.Corpus{Tasks: []*corpus.Task{task}, Unpaired: map[string][]string{"b": {"the  answer.", "free", "old answer", "one two three four"}}}
	c.Prepare(config.Data{MaxTokens: 3}, []*corpus.Task{{Rows: map[corpus.Split][]corpus.Row{corpus.Dev: row("old dev", "old answer")}}})
	if diff := cmp.Diff([][]string{{"kept"}, {"free"}}, [][]string{corpus.Sources(task.Rows[corpus.Train]), c.Unpaired["b"]}); diff != "" || len(c.Notes) != 3 {
		t.Error(diff, c.Notes)
	}
}

func TestJoinTakesTheRunsNames(t *testing.T) {
	joined := func(earlier ...corpus.Direction) (*corpus.Corpus, error) {
		c := &corpus.Corpus{Tasks: []*corpus.Task{{From: "a", To: "b"}, {From: "a", To: "c"}}}
		return c, c.Join(earlier, nil)
	}
	if c, err := joined(corpus.Direction{From: "x/a", To: "x/b"}); err != nil || fmt.Sprint(corpus.Directions(c.Tasks)) != "[x/a-to-c]" {
		t.Error(corpus.Directions(c.Tasks), err)
	}
	if _, err := joined(corpus.Direction{From: "x/a", To: "y/a"}); !fault.IsInput(err) {
		t.Error("an ambiguous name gave", err)
	}
}
