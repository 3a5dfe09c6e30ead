// Package hub finds a pretrained model's files: in a folder, or by its Hugging Face name, in the cache that Hugging
// Face's own libraries use.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"restyle/pkg/fault"
)

// The files of a model.
const (
	ConfigFile    = "config.json"
	TokenizerFile = "tokenizer.json"
	WeightsFile   = "model.safetensors"
	indexFile     = WeightsFile + ".index.json"
)

// Pin says where a model is, and which it must be.
type Pin struct {
	Name     string `json:"name"`               // a folder, or a name on the hub
	Revision string `json:"revision,omitempty"` // a branch, tag or commit; main if empty. A folder has none.
	Digest   string `json:"digest,omitempty"`   // of the files' contents; any if empty
}

// Model is a model whose files are all on this machine.
type Model struct {
	Pin     // with its commit and digest, and with a folder's absolute path
	Folder  string
	Weights []string // paths of safetensors files
	fetch   source
}

// source fetches one of a model's files, and gives its path.
type source func(file string) (string, error)

var hubName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// Open finds a model of one architecture, as config.json's model_type names it. It downloads what the cache lacks,
// and no weights of another architecture.
func Open(ctx context.Context, pin Pin, architecture string) (*Model, error) {
	m, fetch, err := locate(ctx, pin)
	if err == nil {
		m.fetch = func(file string) (string, error) {
			if !filepath.IsLocal(file) {
				return "", fault.Inputf("it names the file %s, which is outside its folder", file)
			}
			return fetch(file)
		}
		err = m.gather(architecture)
	}
	if err != nil && pin.Digest != "" {
		err = fmt.Errorf("%w; to use a copy of it, set pretrained to its folder", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the pretrained model %s: %w", pin.Name, err)
	}
	if pin.Digest != "" && pin.Digest != m.Digest {
		return nil, fault.Inputf("%s is not the pretrained model that was trained on: its files have the digest %s, not %s: "+
			"set pretrained to that model's name or folder", pin.Name, m.Digest, pin.Digest)
	}
	return m, nil
}

// ShelfVariable may name the only folder in which models are looked for: in folders of their own, or laid out as the cache is.
const ShelfVariable = "RESTYLE_MODELS"

// shelved is where a model's folder would be on the shelf. One from elsewhere goes by its last name.
func shelved(shelf, name string) string {
	if within, err := filepath.Rel(shelf, name); err == nil && filepath.IsLocal(within) {
		name = within
	} else if !filepath.IsLocal(name) {
		name = filepath.Base(name)
	}
	return filepath.Join(shelf, filepath.Join("/", name))
}

func locate(ctx context.Context, pin Pin) (*Model, source, error) {
	m, shelf := &Model{Pin: pin}, os.Getenv(ShelfVariable)
	if shelf != "" {
		pin.Name = shelved(shelf, pin.Name)
		if _, err := os.Stat(pin.Name); err != nil && !hubName.MatchString(m.Name) {
			return nil, nil, fault.Inputf("it is not among the models in %s", shelf)
		}
	}
	if info, err := os.Stat(pin.Name); err == nil && info.IsDir() {
		m.Folder, err = filepath.Abs(pin.Name)
		m.Name = m.Folder
		return m, func(file string) (string, error) {
			_, err := os.Stat(filepath.Join(m.Folder, file))
			return filepath.Join(m.Folder, file), err
		}, err
	} else if err == nil || !hubName.MatchString(m.Name) {
		return nil, nil, fault.Inputf("it is neither a folder nor a name such as google/flan-t5-small")
	}
	r := newRepository(m.Name, shelf)
	commit, err := r.resolve(ctx, cmp.Or(pin.Revision, "main"))
	m.Revision, m.Folder = commit, r.snapshot(commit)
	return m, func(file string) (string, error) { return r.fetch(ctx, commit, file) }, err
}

// gather fetches the model's files, and digests them.
func (m *Model) gather(architecture string) error {
	var config struct {
		Type string `json:"model_type"`
	}
	if err := m.readJSON(ConfigFile, &config); err != nil {
		return explainMissing(ConfigFile, err)
	} else if config.Type != architecture {
		return fault.Inputf("its architecture is %q, and this needs %q", config.Type, architecture)
	}
	weights, err := m.weightFiles()
	if err != nil {
		return explainMissing(WeightsFile, err)
	}
	whole := sha256.New()
	for i, file := range append([]string{ConfigFile, TokenizerFile}, weights...) {
		path, err := m.fetch(file)
		if err != nil {
			return explainMissing(file, err)
		}
		sum, err := checksum(path)
		if err != nil {
			return err
		}
		if fmt.Fprintln(whole, sum); i >= 2 {
			m.Weights = append(m.Weights, path)
		}
	}
	m.Digest = hex.EncodeToString(whole.Sum(nil))[:16]
	return nil
}

// weightFiles lists the one file of weights or, if there is none, the shards of an index.
func (m *Model) weightFiles() ([]string, error) {
	if _, err := m.fetch(WeightsFile); !errors.Is(err, fs.ErrNotExist) {
		return []string{WeightsFile}, err
	}
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	err := m.readJSON(indexFile, &index)
	shards := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	return shards, err
}

func explainMissing(file string, err error) error {
	if errors.Is(err, fs.ErrNotExist) && !fault.IsInput(err) {
		return fault.Inputf("it has no %s: save the model and its tokenizer with save_pretrained in Transformers", file)
	}
	return err
}

// ReadJSON reads a further file of the model, and leaves the value as it is if there is none.
func (m *Model) ReadJSON(file string, value any) error {
	if err := m.readJSON(file, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (m *Model) readJSON(file string, value any) error {
	path, err := m.fetch(file)
	if err != nil {
		return err
	}
	return ReadJSON(path, value)
}

// ReadJSON reads one of a model's files.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fault.Inputf("%s is damaged: %w", path, err)
	}
	return nil
}

// checksum is a file's SHA-256. The cache names a large file by it, which saves reading gigabytes at each start.
func checksum(path string) (string, error) {
	if blob, err := os.Readlink(path); err == nil && filepath.Base(filepath.Dir(blob)) == "blobs" && sha256Name.MatchString(filepath.Base(blob)) {
		return filepath.Base(blob), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
