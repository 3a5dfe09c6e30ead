package hub

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"restyle/pkg/fault"
)

var (
	sha1Name   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Name = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// repository is one model's part of the cache:
//
//	blobs/CHECKSUM            a file's contents
//	snapshots/COMMIT/FILE     a link to them
//	refs/BRANCH               a commit
//	.no_exist/COMMIT/FILE     a note that the hub has no such file
type repository struct {
	remote
	folder, locks string
	offline       string // why the hub may not be asked, if it may not
}

func home() string {
	user, _ := os.UserHomeDir()
	return cmp.Or(pathVariable("HF_HOME"), filepath.Join(cmp.Or(pathVariable("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
}

// pathVariable expands a leading ~, as Hugging Face's libraries do: a Dockerfile's ENV does not.
func pathVariable(name string) string {
	if rest, found := strings.CutPrefix(os.Getenv(name), "~/"); found {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return os.Getenv(name)
}

func newRepository(name, shelf string) *repository {
	cache := cmp.Or(shelf, pathVariable("HF_HUB_CACHE"), pathVariable("HUGGINGFACE_HUB_CACHE"), filepath.Join(home(), "hub"))
	own := "models--" + strings.ReplaceAll(name, "/", "--")
	offline := strings.ToUpper(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
	r := &repository{remote: newRemote(name), folder: filepath.Join(cache, own), locks: filepath.Join(cache, ".locks", own)}
	if shelf != "" {
		r.offline = "put the model in " + filepath.Join(shelf, name)
	} else if slices.Contains([]string{"1", "ON", "YES", "TRUE"}, offline) {
		r.offline = "HF_HUB_OFFLINE is set: download it once with that unset, or name a folder"
	}
	return r
}

func (r *repository) snapshot(commit string) string {
	return filepath.Join(r.folder, "snapshots", commit)
}

// resolve finds the commit of a revision. The cache's own serves if the hub cannot be asked.
func (r *repository) resolve(ctx context.Context, revision string) (string, error) {
	if sha1Name.MatchString(revision) {
		return revision, nil
	} else if !filepath.IsLocal(revision) {
		return "", fault.Inputf("%q is not a revision", revision)
	}
	ref, err := filepath.Join(r.folder, "refs", revision), r.notCached(ConfigFile)
	cached, _ := os.ReadFile(ref)
	var file remoteFile
	if r.offline == "" {
		file, err = r.describe(ctx, revision, ConfigFile)
	}
	if errors.Is(err, fs.ErrNotExist) && !fault.IsInput(err) {
		err = r.unknown(revision)
	}
	switch known := strings.TrimSpace(string(cached)); {
	case err != nil && sha1Name.MatchString(known) && ctx.Err() == nil:
		return known, nil
	case err != nil || file.commit == known:
		return file.commit, err
	}
	if _, err := r.fetch(ctx, file.commit, ConfigFile); err != nil { // so that no ref names a snapshot that is not there
		return "", err
	}
	return file.commit, writeSmall(ref, file.commit)
}

func (r *repository) notCached(file string) error {
	return fault.Inputf("the cache %s has no %s (%w); %s", r.folder, file, fs.ErrNotExist, r.offline)
}

// fetch is a source. It asks the hub nothing about a file that the cache has.
func (r *repository) fetch(ctx context.Context, commit, file string) (string, error) {
	path, absent := filepath.Join(r.snapshot(commit), file), filepath.Join(r.folder, ".no_exist", commit, file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	} else if _, err := os.Stat(absent); err == nil {
		return "", fs.ErrNotExist
	} else if r.offline != "" {
		return "", r.notCached(file)
	}
	described, err := r.describe(ctx, commit, file)
	if errors.Is(err, fs.ErrNotExist) && file == ConfigFile {
		return "", r.unknown(commit)
	} else if errors.Is(err, fs.ErrNotExist) {
		_ = writeSmall(absent, "") // a cache that is read-only must only ask again
	}
	if err != nil {
		return "", err
	}
	blob := filepath.Join(r.folder, "blobs", described.checksum)
	if err := errors.Join(os.MkdirAll(filepath.Dir(blob), 0o777), os.MkdirAll(filepath.Dir(path), 0o777), os.MkdirAll(r.locks, 0o777)); err != nil {
		return "", fault.Inputf("cannot write to the cache (%w): set HF_HOME to a folder of your own", err)
	}
	if err := r.store(ctx, described, blob); err != nil {
		return "", err
	}
	link, _ := filepath.Rel(filepath.Dir(path), blob) // both are in the repository's folder
	return path, renameio.Symlink(link, path)
}

// store downloads a blob under its lock. It gets its name only when it is whole.
func (r *repository) store(ctx context.Context, file remoteFile, blob string) error {
	lock := flock.New(filepath.Join(r.locks, file.checksum+".lock"), flock.SetPermissions(0o664))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer lock.Close()
	if _, err := os.Stat(blob); err == nil {
		return nil
	}
	partial, err := os.Create(blob + ".incomplete") // which also clears what a kill left
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(r.download(ctx, file, partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), blob)
}

func writeSmall(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), 0o666, renameio.WithTempDir(filepath.Dir(path)))
}
