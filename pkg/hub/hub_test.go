package hub_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"restyle/pkg/fault"
	"restyle/pkg/hub"
)

// mock serves the model a/b as the hub does, with its weights on another host.
type mock struct {
	*testing.T
	cache    string
	commits  map[string]map[string]string
	main     string
	spoil    func(string) string
	requests int
	server   *httptest.Server
}

var first, second = strings.Repeat("1", 40), strings.Repeat("2", 40)

func filesWith(weights string) map[string]string {
	return map[string]string{hub.ConfigFile: `{"model_type": "t5"}`, hub.TokenizerFile: "{}", hub.WeightsFile: weights}
}

func newMock(t *testing.T) *mock {
	m := &mock{T: t, cache: t.TempDir(), main: first, spoil: strings.Clone}
	m.commits = map[string]map[string]string{first: filesWith("the first weights"), second: filesWith("the second weights")}
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another host")
		}
		content := m.commits[r.URL.Path[1:]][hub.WeightsFile]
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, m.spoil(content))
	}))
	routes := http.NewServeMux()
	routes.HandleFunc("/a/b/resolve/{revision}/{file}", func(w http.ResponseWriter, r *http.Request) {
		m.requests++
		commit := strings.Replace(r.PathValue("revision"), "main", m.main, 1)
		content, found := m.commits[commit][r.PathValue("file")]
		switch w.Header().Set("X-Repo-Commit", commit); {
		case r.Header.Get("Authorization") != "Bearer secret":
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			http.NotFound(w, r)
		case r.PathValue("file") == hub.WeightsFile:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
			http.Redirect(w, r, store.URL+"/"+commit, http.StatusFound)
		default:
			w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
			fmt.Fprint(w, content)
		}
	})
	m.server = httptest.NewServer(routes)
	t.Cleanup(m.server.Close)
	t.Cleanup(store.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": m.server.URL, "HF_HUB_CACHE": m.cache, "HF_TOKEN": "secret", "HF_HUB_OFFLINE": "0"} {
		t.Setenv(name, value)
	}
	return m
}

func (m *mock) opens(pin hub.Pin, weights string) hub.Pin {
	m.Helper()
	model, err := hub.Open(m.Context(), pin, "t5")
	if err != nil {
		m.Fatal(err)
	}
	if got, _ := os.ReadFile(model.Weights[0]); string(got) != weights {
		m.Errorf("got %q, want %q", got, weights)
	}
	return model.Pin
}

func (m *mock) refuses(pin hub.Pin, want string) error {
	m.Helper()
	_, err := hub.Open(m.Context(), pin, "t5")
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), pin.Name) {
		m.Errorf("got %v, want the model's name and %q", err, want)
	}
	return err
}

func (m *mock) cached() (names string) {
	_ = filepath.WalkDir(filepath.Join(m.cache, "models--a--b"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			names += entry.Name() + " "
		}
		return err
	})
	return names
}

func TestAPinOutlastsTheHub(t *testing.T) {
	m, name := newMock(t), hub.Pin{Name: "a/b"}
	pin := m.opens(name, "the first weights")
	if ref, _ := os.ReadFile(filepath.Join(m.cache, "models--a--b", "refs", "main")); pin.Revision != first || string(ref) != first {
		t.Errorf("the pin has %q and the cache %q, want the commit", pin.Revision, ref)
	}
	m.main, m.requests = second, 0
	if m.opens(pin, "the first weights"); m.requests > 0 {
		t.Errorf("a pinned model in the cache took %d requests", m.requests)
	}
	m.opens(name, "the second weights")
	_ = m.refuses(hub.Pin{Name: "a/b", Digest: pin.Digest}, "is not the pretrained model that was trained on")

	folder := t.TempDir()
	for file, content := range m.commits[first] {
		_ = os.WriteFile(filepath.Join(folder, file), []byte(content), 0o600)
	}
	m.opens(hub.Pin{Name: folder, Digest: pin.Digest}, "the first weights")
	m.server.Close()
	m.opens(name, "the second weights")
	_ = m.refuses(hub.Pin{Name: "a/c"}, "cannot be reached")
}

func TestOfflineModeAsksNothing(t *testing.T) {
	m := newMock(t)
	m.opens(hub.Pin{Name: "a/b"}, "the first weights")
	m.main, m.requests = second, 0
	t.Setenv("HF_HUB_OFFLINE", "true")
	m.opens(hub.Pin{Name: "a/b"}, "the first weights")
	if _ = m.refuses(hub.Pin{Name: "a/b", Revision: second}, "HF_HUB_OFFLINE is set"); m.requests > 0 {
		t.Errorf("%d requests", m.requests)
	}
}

func TestAFailedDownloadLeavesNothingBroken(t *testing.T) {
	m := newMock(t)
	for want, spoil := range map[string]func(string) string{
		"failed after 5 of 17 bytes": func(s string) string { return s[:5] },
		"checksum is wrong":          strings.ToUpper,
	} {
		m.spoil = spoil
		_ = m.refuses(hub.Pin{Name: "a/b"}, want)
		if names := m.cached(); strings.Contains(names, "safetensors") || strings.Contains(names, "incomplete") {
			t.Errorf("the cache holds %s", names)
		}
	}
	m.spoil = strings.Clone
	m.opens(hub.Pin{Name: "a/b"}, "the first weights")
}

func TestWrongModelsAreRefusedBeforeTheirWeightsAreFetched(t *testing.T) {
	m := newMock(t)
	m.commits[first][hub.ConfigFile] = `{"model_type": "bart"}`
	delete(m.commits[second], hub.WeightsFile)
	for want, pin := range map[string]hub.Pin{
		`its architecture is "bart"`:  {Name: "a/b"},
		"it has no model.safetensors": {Name: "a/b", Revision: second},
		"at the revision v9":          {Name: "a/b", Revision: "v9"},
		"the hub has no such model":   {Name: "a/missing"},
		"neither a folder nor a name": {Name: "./no/such/folder"},
		"it has no config.json":       {Name: t.TempDir()},
	} {
		if err := m.refuses(pin, want); !fault.IsInput(err) {
			t.Errorf("%v is not marked as the user's to mend", err)
		}
	}
	if names := m.cached(); strings.Count(names, hub.WeightsFile+" ") > 1 { // the one is the note that there is none
		t.Errorf("the cache holds %s", names)
	}
}

func TestShardsAreFetchedOnceEach(t *testing.T) {
	m := newMock(t)
	delete(m.commits[first], hub.WeightsFile)
	m.commits[first][hub.WeightsFile+".index.json"] = `{"weight_map": {"x": "1.safetensors", "y": "2.safetensors", "z": "1.safetensors"}}`
	m.commits[first]["1.safetensors"], m.commits[first]["2.safetensors"] = "one", "two"
	pin := m.opens(hub.Pin{Name: "a/b"}, "one")
	m.server.Close()
	if model, err := hub.Open(t.Context(), pin, "t5"); err != nil || len(model.Weights) != 2 {
		t.Errorf("got %v and %v, want two shards", model, err)
	}
}
