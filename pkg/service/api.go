package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"restyle/pkg/fault"
	"restyle/pkg/restyle"
	"restyle/pkg/service/dashboard"
	"restyle/pkg/service/pool"
	"restyle/pkg/service/queue"
)

// mostBody is the limit of a JSON body, in bytes.
const mostBody = 1 << 20

// api is the routes, as they are served and as OpenAPI describes them.
type api struct {
	huma.API
	*service
	mux *http.ServeMux
}

// reply is a JSON answer.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

type none = struct{}

func (s *service) handler() http.Handler {
	settings := huma.DefaultConfig("restyle", restyle.Version)
	settings.DocsPath, settings.SchemasPath, settings.CreateHooks = "", "", nil // its own pages load scripts from elsewhere
	settings.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	settings.Security = []map[string][]string{{"token": {}}}
	a := &api{service: s, mux: http.NewServeMux()}
	a.API = humago.New(a.mux, settings)
	route(a, "POST "+transferPath, "Rewrite texts", s.transfer)
	route(a, "GET /healthz", "Say whether the service is taking calls", s.health)
	a.OpenAPI().Paths["/healthz"].Get.Security = []map[string][]string{}
	a.stream("GET /metrics", "Give Prometheus's metrics", "text/plain", func(w http.ResponseWriter, r *http.Request) error {
		s.metrics.handler.ServeHTTP(w, r)
		return nil
	})
	a.routeJobs()
	a.routeRuns()
	a.routeData()
	return s.metrics.counting(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		status := s.tokens.refusal(r)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		switch {
		case r.URL.Path == "/" && r.Method == http.MethodGet: // a browser has no token until this page asks for it
			dashboard.Serve(w, max(status, http.StatusOK))
		case status == http.StatusUnauthorized:
			s.fail(w, refuse(status, "send the service's token, as Authorization: Bearer TOKEN"))
		case status != 0:
			s.fail(w, refuse(status, "this token permits only POST %s", transferPath))
		default:
			a.mux.ServeHTTP(w, r)
		}
	}))
}

func describe(pattern, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	return huma.Operation{Method: method, Path: path, Summary: summary, OperationID: huma.GenerateOperationID(method, path, none{})}
}

// route serves JSON.
func route[I, O any](a *api, pattern, summary string, handle func(context.Context, *I) (*O, error)) {
	operation := describe(pattern, summary)
	operation.MaxBodyBytes, operation.BodyReadTimeout = mostBody+1, time.Minute
	huma.Register(a, operation, func(ctx context.Context, input *I) (*O, error) {
		output, err := handle(ctx, input)
		if err != nil {
			return nil, a.problem(err)
		}
		return output, nil
	})
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// stream serves a file or a log, or takes an upload. Its query parameters are all optional.
func (a *api) stream(pattern, summary, media string, handle func(http.ResponseWriter, *http.Request) error, query ...string) {
	operation, content := describe(pattern, summary), map[string]*huma.MediaType{media: {}}
	for _, match := range pathParameter.FindAllStringSubmatch(pattern, -1) {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: "string"}})
	}
	for _, name := range query {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "query", Schema: &huma.Schema{Type: "string"}})
	}
	if operation.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}; operation.Method == http.MethodPut {
		operation.RequestBody, operation.Responses = &huma.RequestBody{Required: true, Content: content}, map[string]*huma.Response{"201": {Description: "Created"}}
	}
	a.OpenAPI().AddOperation(&operation)
	a.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'"); r.Method == http.MethodGet {
			w.Header().Set("Content-Type", media)
		}
		if err := handle(w, r); err != nil {
			a.fail(w, err)
		}
	})
}

func refuse(status int, format string, args ...any) error {
	return huma.NewError(status, fmt.Sprintf(format, args...))
}

// problem gives an error its status. Paths in it are shown from the service's folder.
func (s *service) problem(err error) huma.StatusError {
	const clientGone = 499
	if known, has := errors.AsType[huma.StatusError](err); has {
		return known
	}
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, queue.ErrNoJob):
		status = http.StatusNotFound
	case errors.Is(err, pool.ErrBusy):
		status = http.StatusTooManyRequests
	case errors.Is(err, pool.ErrTooLarge):
		status = http.StatusInsufficientStorage
	case errors.Is(err, context.Canceled):
		status = clientGone
	case fault.IsInput(err):
		status = http.StatusBadRequest
	default:
		s.Log.Error("a call failed", zap.Error(err))
	}
	return huma.NewError(status, s.withoutFolder(err))
}

func (s *service) withoutFolder(err error) string {
	return strings.ReplaceAll(err.Error(), s.Folder+"/", "")
}

func (s *service) fail(w http.ResponseWriter, err error) {
	problem := s.problem(err)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.GetStatus())
	_ = json.NewEncoder(w).Encode(problem) // the caller may have gone
}

// Health is the answer of a service that is well.
type Health struct {
	Status string `json:"status"`
}

func (s *service) health(ctx context.Context, _ *none) (*reply[Health], error) {
	if s.stopping.Err() != nil || s.queue.Check(ctx) != nil {
		return nil, refuse(http.StatusServiceUnavailable, "the service is stopping, or cannot read its state")
	}
	return answer(Health{"ok"}, nil)
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_. -]{0,59}$`)

// checkName allows one part of a path, which no hidden file has.
func checkName(name string) error {
	if !validName.MatchString(name) {
		return fault.Inputf("%q cannot be a name: use up to 60 letters, digits, spaces, dots, dashes and underscores, from a letter or digit on", name)
	}
	return nil
}
