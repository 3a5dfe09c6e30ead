package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"restyle/pkg/fault"
)

// remote is a model on the hub.
type remote struct{ endpoint, name, token string }

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name, commit string
	checksum     string // SHA-256 of a large file, and git's SHA-1 of a small one
	size         int64
}

func newRemote(name string) remote {
	stored, _ := os.ReadFile(cmp.Or(pathVariable("HF_TOKEN_PATH"), filepath.Join(home(), "token")))
	token := cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"), string(stored))
	return remote{strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"), name, strings.TrimSpace(token)}
}

func timeout(variable string) time.Duration {
	const usual, longest = 10, 1e9
	seconds, _ := strconv.ParseFloat(os.Getenv(variable), 64)
	return time.Duration(min(cmp.Or(seconds, usual), longest) * float64(time.Second))
}

func (r remote) request(ctx context.Context, method, revision, file string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.endpoint+"/"+r.name+"/resolve/"+url.PathEscape(revision)+"/"+file, nil)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Accept-Encoding", "identity"); r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
		elsewhere := next.URL.Host != request.URL.Host
		if elsewhere {
			next.Header.Del("Authorization")
		}
		if elsewhere && method == http.MethodHead || len(before) > 10 { // the hub's own answer describes a large file, and its store's does not
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return client.Do(request)
}

func (r remote) unknown(revision string) error {
	return fault.Inputf("it is not a folder, and the hub has no such model at the revision %s: check the name, and set HF_TOKEN if it is private", revision)
}

// describe gives fs.ErrNotExist if the hub has no such file.
func (r remote) describe(ctx context.Context, revision, file string) (remoteFile, error) {
	asking, cancel := context.WithTimeout(ctx, timeout("HF_HUB_ETAG_TIMEOUT"))
	defer cancel()
	response, err := r.request(asking, http.MethodHead, revision, file)
	if err != nil {
		return remoteFile{}, cmp.Or(context.Cause(ctx), fmt.Errorf("the cache has no %s, and the hub cannot be reached (%w): name a folder that holds the model", file, err))
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return remoteFile{}, fs.ErrNotExist
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return remoteFile{}, r.unknown(revision)
	case status >= http.StatusBadRequest:
		return remoteFile{}, fmt.Errorf("the hub answered %s for %s: try again", response.Status, file)
	}
	header := response.Header
	f := remoteFile{name: file, commit: header.Get("X-Repo-Commit")}
	f.checksum = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), "W/"), `"`)
	f.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if err != nil || !sha1Name.MatchString(f.commit) || !sha1Name.MatchString(f.checksum) && !sha256Name.MatchString(f.checksum) {
		return f, fmt.Errorf("%s gave no commit, size and checksum for %s: check HF_ENDPOINT and any proxy", r.endpoint, file)
	}
	return f, nil
}

type announcer struct{}

// Announcing has Open tell announce of each download before it starts.
func Announcing(ctx context.Context, announce func(file string, bytes int64)) context.Context {
	return context.WithValue(ctx, announcer{}, announce)
}

// download fails unless what it wrote has the file's checksum.
func (r remote) download(ctx context.Context, file remoteFile, to io.Writer) error {
	if announce, wanted := ctx.Value(announcer{}).(func(string, int64)); wanted {
		announce(r.name+"/"+file.name, file.size)
	}
	patience := timeout("HF_HUB_DOWNLOAD_TIMEOUT")
	reading, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %s", patience)) })
	defer stall.Stop()
	hash, written := sha256.New(), int64(0)
	if sha1Name.MatchString(file.checksum) {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", file.size)
	}
	response, err := r.request(reading, http.MethodGet, file.commit, file.name)
	if err == nil {
		defer response.Body.Close()
		if err = errors.New(response.Status); response.StatusCode == http.StatusOK {
			written, err = io.Copy(io.MultiWriter(to, hash, postponer{stall, patience}), response.Body)
		}
	}
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != file.checksum {
		err = errors.New("its checksum is wrong")
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("the download of %s failed after %d of %d bytes (%w), and none of it was kept: try again", file.name, written, file.size, err))
	}
	return nil
}

// postponer restarts a timer at each write.
type postponer struct {
	timer *time.Timer
	by    time.Duration
}

func (p postponer) Write(data []byte) (int, error) {
	p.timer.Reset(p.by)
	return len(data), nil
}
