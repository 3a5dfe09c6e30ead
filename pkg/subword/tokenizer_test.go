package subword_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/pretrained/pretrainedtest"
	"restyle/pkg/subword"
)

func TestIDsEqualHuggingFaces(t *testing.T) {
	expected := pretrainedtest.Read(t)
	for _, name := range []string{"t5", "bert", "gpt2", pretrainedtest.Real} {
		t.Run(name, func(t *testing.T) {
			tokenizer, err := subword.Read(filepath.Join(pretrainedtest.Pin(t, name).Name, hub.TokenizerFile))
			if err != nil {
				t.Fatal(err)
			}
			for i, line := range expected.Lines {
				want := expected.Models[name].IDs[i]
				spelt := func(id int) bool { return tokenizer.IsAdded(id) && strings.Contains(line, tokenizer.Pieces[id]) } // which stays text here
				if got := tokenizer.Wrap(tokenizer.Plain(line)); !slices.Equal(got, want) && !slices.ContainsFunc(want, spelt) {
					t.Errorf("%q is %v, want %v", line, got, want)
				}
			}
			if ids := tokenizer.Plain("a</s>b [CLS] <|endoftext|>"); slices.ContainsFunc(ids, func(id int) bool {
				return tokenizer.IsAdded(id) && !strings.Contains(strings.ToLower(tokenizer.Pieces[id]), "unk")
			}) {
				t.Errorf("plain text became a special token: %v", ids)
			}
		})
	}
}

func TestAFileThatWouldBeMisreadIsRefused(t *testing.T) {
	whole, _ := os.ReadFile(pretrainedtest.Path("t5/tokenizer.json"))
	for want, content := range map[string]string{
		`normalizer "NFKD"`:       strings.Replace(string(whole), `"Replace"`, `"NFKD"`, 1),
		`pre-tokenizer "Digits"`:  strings.Replace(string(whole), `"Metaspace"`, `"Digits"`, 1),
		"byte_fallback":           strings.Replace(string(whole), `"byte_fallback":false`, `"byte_fallback":true`, 1),
		"vocabulary is damaged":   strings.Replace(string(whole), `"unk_id":2`, `"unk_id":9999`, 1),
		"is damaged: unexpected ": string(whole[:len(whole)/2]),
	} {
		path := filepath.Join(t.TempDir(), hub.TokenizerFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := subword.Read(path); !fault.IsInput(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the file's name and %s", err, want)
		}
	}
}
