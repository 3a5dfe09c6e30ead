// Package client calls a restyle service.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"restyle/pkg/archive"
	"restyle/pkg/fault"
	"restyle/pkg/service"
)

// UsualAddress is where a service listens unless it is told otherwise.
const UsualAddress = "127.0.0.1:8080"

// Client has a service's address and token.
type Client struct{ Address, Token string }

// New takes the address as given, or else from a service's folder, or else from RESTYLE_ADDR. The token is RESTYLE_TOKEN, or
// else the folder's.
func New(address, folder string) (Client, error) {
	stored := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(folder, name))
		return strings.TrimSpace(string(content))
	}
	c := Client{Token: os.Getenv("RESTYLE_TOKEN")}
	if folder != "" {
		if c = (Client{stored(service.AddressFile), cmp.Or(c.Token, stored(service.TokenFile))}); c.Address == "" {
			return c, fault.Inputf("%s is not the folder of a service that you may read", folder)
		}
	}
	if c.Address = cmp.Or(address, c.Address, os.Getenv("RESTYLE_ADDR"), UsualAddress); !strings.Contains(c.Address, "://") {
		c.Address = "http://" + c.Address
	}
	if c.Token == "" {
		return c, fault.Inputf("no token: set RESTYLE_TOKEN, or name the service's folder with --dir")
	}
	return c, nil
}

// Path joins the parts of a path under /v1, each of which stays one part whatever it holds.
func Path(parts ...string) (path string) {
	for _, part := range append([]string{"v1"}, parts...) {
		path += "/" + strings.ReplaceAll(url.PathEscape(part), ".", "%2E")
	}
	return path
}

// Open makes a call, and gives the body of its answer. A refusal that the caller can mend is an input fault.
func (c Client) Open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.Address, "/")+path, body)
	if err != nil {
		return nil, fault.Inputf("%s is not an address: %w", c.Address, err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if request.Header.Set("Content-Type", "application/json"); body != nil && request.ContentLength == 0 { // an upload, which may be refused unsent
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Header.Set("Expect", "100-continue")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("the call to the service at %s failed: %w", c.Address, errors.Unwrap(err)))
	} else if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem huma.ErrorModel
	_ = json.NewDecoder(response.Body).Decode(&problem) // a proxy's refusal has only its status
	message := cmp.Or(problem.Detail, response.Status)
	for _, detail := range problem.Errors {
		message += "; " + detail.Location + ": " + detail.Message
	}
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, errors.New(message)
	}
	return nil, fault.Inputf("%s", message)
}

// Call sends JSON and reads JSON. Either may be nil.
func (c Client) Call(ctx context.Context, method, path string, request, answer any) error {
	var body io.Reader
	if request != nil {
		document, err := json.Marshal(request)
		if body = bytes.NewReader(document); err != nil {
			return fault.Inputf("the request cannot be sent: %w", err)
		}
	}
	reply, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	if answer == nil {
		return nil
	}
	return json.NewDecoder(reply).Decode(answer)
}

// Upload sends a file as it is, or a folder as an archive to unpack.
func (c Client) Upload(ctx context.Context, path, local string) error {
	file, err := os.Open(local)
	if err != nil {
		return fault.Inputf("cannot upload: %w", err)
	}
	defer file.Close()
	var body io.ReadCloser = file
	if info, err := file.Stat(); err == nil && info.IsDir() {
		var packed *io.PipeWriter
		body, packed = io.Pipe()
		defer body.Close()
		path += "?unpack=true"
		go func() { _ = packed.CloseWithError(archive.Pack(packed, os.DirFS(local), "folder")) }()
	}
	reply, err := c.Open(ctx, http.MethodPut, path, body)
	if err != nil {
		return err
	}
	return reply.Close()
}
