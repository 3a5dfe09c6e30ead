package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"restyle/pkg/archive"
)

// Data is the names of the files and folders that jobs may read.
type Data struct {
	Data []string `json:"data"`
}

func (a *api) routeData() {
	route(a, "GET /v1/data", "List the data", func(context.Context, *none) (*reply[Data], error) {
		entries, err := os.ReadDir(a.path(dataFolder))
		names := []string{}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return answer(Data{names}, err)
	})
	a.stream("PUT /v1/data/{name}", "Upload a file or, with unpack=true, a folder as a tar, tar.gz or zip archive", "application/octet-stream", a.upload, "unpack")
	route(a, "DELETE /v1/data/{name}", "Delete data that no job under way reads", a.deleteData)
}

func (s *service) upload(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("name")
	unpack, _ := strconv.ParseBool(r.URL.Query().Get("unpack"))
	free := func() error {
		if _, err := os.Lstat(s.path(dataFolder, name)); err == nil && checkName(name) == nil {
			return refuse(http.StatusConflict, "the data %q exists already: delete it, or choose another name", name)
		}
		return checkName(name)
	}
	return s.receive(w, r, unpack, s.path(dataFolder, name), free, func(string) error { return nil })
}

// receive puts a request's body, whole or not at all, at a path. free, which runs with names held, says whether that
// may be done, and sound whether what arrived will do.
func (s *service) receive(w http.ResponseWriter, r *http.Request, unpack bool, path string, free func() error, sound func(string) error) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "an upload may have %s, packed or unpacked", humanize.Bytes(uint64(s.MostUpload)))
	s.names.RLock()
	err := free()
	if s.names.RUnlock(); err != nil {
		return err
	} else if r.ContentLength > s.MostUpload {
		return tooLarge
	}
	scratch, err := os.MkdirTemp(s.path(scratchFolder), "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	arrived, err := save(http.MaxBytesReader(w, r.Body, s.MostUpload), scratch, unpack, s.MostUpload)
	if errors.As(err, new(*http.MaxBytesError)) || errors.Is(err, archive.ErrTooLarge) {
		return tooLarge
	} else if err != nil {
		return err
	} else if err := sound(arrived); err != nil {
		return err
	}
	s.names.Lock()
	defer s.names.Unlock()
	if err := free(); err != nil {
		return err
	} else if err := os.Rename(arrived, path); err != nil {
		return err
	}
	w.WriteHeader(http.StatusCreated)
	return nil
}

func save(body io.Reader, scratch string, unpack bool, mostBytes int64) (string, error) {
	file, err := os.Create(filepath.Join(scratch, "body"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := io.Copy(file, body); errors.Is(err, io.ErrUnexpectedEOF) {
		return "", refuse(http.StatusBadRequest, "the upload was cut off")
	} else if err != nil || !unpack {
		return file.Name(), cmp.Or(err, file.Sync())
	}
	folder := filepath.Join(scratch, "unpacked")
	if err := os.Mkdir(folder, 0o777); err != nil {
		return "", err
	}
	return archive.Unpack(file, folder, mostBytes)
}

func (s *service) deleteData(_ context.Context, input *nameInput) (*none, error) {
	path := s.path(dataFolder, input.Name)
	return nil, s.remove(path, func() error {
		if _, err := os.Lstat(path); err != nil || checkName(input.Name) != nil {
			return refuse(http.StatusNotFound, "there is no data %q", input.Name)
		}
		jobs, err := s.activeJobs()
		for _, job := range jobs {
			var r JobRequest
			_ = json.Unmarshal(job.Request, &r) // which submit wrote
			paths, _ := s.dataPaths(slices.Concat(r.Data, r.BaseData, slices.Collect(maps.Values(r.Styles))))
			if slices.ContainsFunc(paths, func(read string) bool { return strings.HasPrefix(read+"/", path+"/") }) {
				return refuse(http.StatusConflict, "job %s reads %s: wait for it, or cancel it", job.ID, input.Name)
			}
		}
		return err
	})
}
