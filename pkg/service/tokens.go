package service

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"restyle/pkg/fault"
)

// tokens are held as digests, so that comparing them takes a time that says nothing of them.
type tokens struct{ full, inference [sha256.Size]byte }

// load takes each token from its variable, or else from its file, which it makes at the first start.
func (t *tokens) load(folder string) (err error) {
	if t.full, err = loadToken("RESTYLE_TOKEN", filepath.Join(folder, TokenFile)); err != nil {
		return err
	}
	if t.inference, err = loadToken("RESTYLE_INFERENCE_TOKEN", filepath.Join(folder, InferenceTokenFile)); err == nil && t.inference == t.full {
		return fault.Inputf("the token for inference is the same as the full one, so it would permit everything: change one")
	}
	return err
}

func loadToken(variable, path string) (digest [sha256.Size]byte, err error) {
	token := os.Getenv(variable)
	if token == "" {
		var stored []byte
		if stored, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
			stored = []byte(rand.Text() + "\n")
			err = renameio.WriteFile(path, stored, 0o600, renameio.WithTempDir(filepath.Dir(path)))
		} else if info, statErr := os.Stat(path); statErr == nil && info.Mode().Perm()&0o077 != 0 {
			err = os.Chmod(path, 0o600)
		}
		token = string(stored)
	}
	if token = strings.TrimSpace(token); token == "" && err == nil {
		err = fault.Inputf("%s or %s is blank: put a token there, or remove it", variable, path)
	}
	return sha256.Sum256([]byte(token)), err
}

// refusal is the status with which to refuse a request, or 0.
func (t *tokens) refusal(r *http.Request) int {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch digest := sha256.Sum256([]byte(strings.TrimSpace(token))); {
	case r.URL.Path == "/healthz":
		return 0
	case !strings.EqualFold(scheme, "Bearer") || digest != t.full && digest != t.inference:
		return http.StatusUnauthorized
	case digest == t.inference && r.URL.Path != transferPath:
		return http.StatusForbidden
	default:
		return 0
	}
}
