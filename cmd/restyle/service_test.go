package main

import (
	"archive/tar"
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"restyle/pkg/client"
	"restyle/pkg/service"
	"restyle/pkg/service/queue"
)

// served is a restyle serve on a free port, with the example's pairs as its data.
type served struct {
	*testing.T
	client.Client
	folder  string
	flags   []string
	process *exec.Cmd
}

type object = map[string]any

func serve(t *testing.T, flags ...string) *served {
	t.Parallel()
	s := &served{T: t, folder: filepath.Join(t.TempDir(), "the service"), flags: flags}
	s.start()
	t.Cleanup(func() { s.stop(syscall.SIGTERM) })
	s.restyle("jobs", "upload", examplePairs)
	return s
}

func (s *served) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *served) start() {
	s.process = exec.Command("restyle", append([]string{"serve", "--dir", s.folder, "--addr", "127.0.0.1:0", "--device=cpu", "--threads=1"}, s.flags...)...)
	out, err := s.process.StdoutPipe()
	s.check(err)
	s.check(s.process.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	s.check(err)
	s.Client, err = client.New("", s.folder)
	s.check(err)
}

func (s *served) stop(signal syscall.Signal) {
	s.check(s.process.Process.Signal(signal))
	if err := s.process.Wait(); signal == syscall.SIGTERM {
		s.check(err)
	}
}

func (s *served) restyle(args ...string) string {
	s.Helper()
	if args[0] == "jobs" || args[0] == "runs" {
		args = append(args, "--dir", s.folder)
	}
	var log bytes.Buffer
	command := exec.Command("restyle", args...)
	command.Stderr = &log
	out, err := command.Output()
	if err != nil {
		s.Fatalf("%v: %v: %s", args, err, &log)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// send gives the status and the body of the answer. A request that is not bytes is sent as JSON.
func (s *served) send(token, route string, request any) (int, string) {
	body, isBytes := request.([]byte)
	if !isBytes && request != nil {
		body, _ = json.Marshal(request)
	}
	method, path, _ := strings.Cut(route, " ")
	call, _ := http.NewRequest(method, s.Address+path, bytes.NewReader(body))
	call.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (s *served) expect(status int, part, route string, request any) string {
	s.Helper()
	got, answer := s.send(s.Token, route, request)
	if got != status || !strings.Contains(answer, part) {
		s.Errorf("%s gave %d %.300s, want %d with %q", route, got, answer, status, part)
	}
	return answer
}

func (s *served) submit(name string, more ...string) string {
	return s.restyle(append([]string{"jobs", "submit", "--name", name, "--data", "pairs.csv", "-c", "smoke"}, more...)...)
}

func (s *served) until(what string, holds func() bool) {
	s.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			s.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *served) await(id string, state queue.State) (job queue.Job) {
	s.Helper()
	s.until("job "+id+" to be "+string(state), func() bool {
		if s.check(s.Call(s.Context(), http.MethodGet, client.Path("jobs", id), nil, &job)); job.State == queue.Failed && state != queue.Failed {
			s.Fatal(job.Error)
		}
		return job.State == state
	})
	return job
}

func TestServiceRewritesAsTheCommandDoesWhileAliasesMove(t *testing.T) {
	s := serve(t, "--memory=100MB") // which holds one run at a time
	s.submit("old", "--follow")
	s.restyle("runs", "download", "old", filepath.Join(s.folder, "old.tar.gz"))
	s.restyle("runs", "import", filepath.Join(s.folder, "old.tar.gz"), "copy")
	s.submit("new", "--set", "seed=2", "--follow")
	texts, input := []string{"The tenant shall pay 12 euros.", "", "  Notice <b>must</b> be given."}, filepath.Join(t.TempDir(), "input.txt")
	s.check(os.WriteFile(input, []byte(strings.Join(texts, "\n")), 0o600))
	byCommand := func(run string, flags ...string) string {
		return s.restyle(append([]string{"transfer", filepath.Join(s.folder, "runs", run), "--to", "plain", input}, flags...)...)
	}
	byService := func(request object) (reply service.TransferReply, err error) {
		request["to"], request["texts"] = "plain", texts
		err = s.Call(t.Context(), http.MethodPost, client.Path("transfer"), request, &reply)
		return reply, err
	}
	sampled, err := byService(object{"run": "copy", "sample": true, "temperature": 3, "top_k": 9, "seed": 7})
	if want := byCommand("old", "--sample", "--temperature=3", "--top-k=9", "--seed=7"); err != nil || strings.Join(sampled.Texts, "\n") != want {
		t.Errorf("got %q and %v, want %q", sampled.Texts, err, want)
	}

	s.restyle("runs", "promote", "old", "live")
	wanted, done := map[string]string{"old": byCommand("old"), "new": byCommand("new")}, make(chan struct{})
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			for {
				if reply, err := byService(object{"run": "live"}); err != nil || strings.Join(reply.Texts, "\n") != wanted[reply.Run] {
					t.Errorf("got %v and %v", reply, err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	s.restyle("runs", "promote", "new", "live")
	if got := s.restyle("runs", "rollback", "live"); got != "live is now old" {
		t.Error(got)
	}
	s.expect(409, "has the alias live", "DELETE /v1/runs/old", nil)
	if out, err := exec.Command("restyle", "add", filepath.Join(s.folder, "runs", "old"), "--data", examplePairs).CombinedOutput(); err == nil {
		t.Errorf("add changed a run with an alias: %s", out)
	}
	s.restyle("runs", "promote", "new", "live")
	s.restyle("runs", "delete", "old")
	close(done)
	callers.Wait()
	s.expect(409, "no earlier run", "POST /v1/aliases/live/rollback", nil)
	s.expect(200, "restyle_open_runs 1\n", "GET /metrics", nil)
	s.stop(syscall.SIGKILL)
	s.start()
	s.expect(200, `"run":"new"`, "POST /v1/transfer", object{"run": "live", "to": "plain", "texts": []string{"One.\nTwo."}})
}

func TestServiceGoesOnWithItsJobsInOrderAfterAKill(t *testing.T) {
	s := serve(t)
	long := []string{"--set=train.max_steps=400", "--set=train.steps=400", "--set=train.validate_every=400", "--set=train.save_every=0s"}
	first := s.submit("first", long...)
	s.until("a checkpoint", func() bool { return strings.Contains(s.restyle("jobs", "logs", first, "--events"), "progress") })
	low, dropped, high := s.submit("low", "--priority=-1"), s.submit("dropped"), s.submit("high")
	failing := s.submit("failing", "--set=data.source=missing")
	s.restyle("jobs", "cancel", dropped)
	s.stop(syscall.SIGKILL)
	s.start()
	if last, before := s.await(low, queue.Done), s.await(high, queue.Done); last.Started.Before(before.Ended) {
		t.Error("a job of lower priority went first")
	}
	if job := s.await(failing, queue.Failed); !strings.Contains(job.Error, "missing") || job.Starts != 1 {
		t.Errorf("the failed job is %+v", job)
	}
	s.restyle("jobs", "retry", dropped)
	s.await(dropped, queue.Done)
	s.restyle("jobs", "delete", failing)
	unbroken := filepath.Join(t.TempDir(), "run")
	s.restyle(append([]string{"train", "--data", examplePairs, "-c", "smoke", "--threads=1", "--device=cpu", "-o", unbroken}, long...)...)
	if !bytes.Equal(weightsOf(t, unbroken), weightsOf(t, filepath.Join(s.folder, "runs", "first"))) {
		t.Error("the job's weights are not those of an unbroken run")
	}
}

func archiveOf(headers ...tar.Header) []byte {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, header := range headers {
		_ = archive.WriteHeader(&header)
		_, _ = archive.Write(make([]byte, header.Size))
	}
	_ = archive.Close()
	return packed.Bytes()
}

func TestServiceKeepsCallersWithinItsFolderAndLimits(t *testing.T) {
	s := serve(t, "--max-upload=100KB")
	inference, _ := os.ReadFile(filepath.Join(s.folder, service.InferenceTokenFile))
	var described struct{ Paths map[string]object }
	s.check(json.Unmarshal([]byte(s.expect(200, "TransferRequest", "GET /openapi.json", nil)), &described))
	described.Paths["/"], described.Paths["/openapi.json"] = object{"get": nil}, object{"get": nil}
	for path, methods := range described.Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + strings.NewReplacer("{", "", "}", "").Replace(path)
			without, _ := s.send("wrong", route, nil)
			limited, _ := s.send(strings.TrimSpace(string(inference)), route, nil)
			if (without == 401) == (path == "/healthz") || (limited == 403) == (path == "/healthz" || path == "/v1/transfer") {
				t.Errorf("%s gave %d with no token, and %d with that for inference", route, without, limited)
			}
		}
	}
	for _, name := range []string{"", service.TokenFile, service.InferenceTokenFile} {
		if info, err := os.Stat(filepath.Join(s.folder, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}

	writeFiles(t, filepath.Join(s.folder, "data"), map[string]string{"corpus/a.txt": "A.\n", "stray.yaml": "store: elsewhere\n"})
	s.check(os.Symlink(filepath.Join(s.folder, service.TokenFile), filepath.Join(s.folder, "data", "corpus", "b.txt")))
	for want, change := range map[string]object{
		"cannot be a name":          {"name": "../up"},
		"../token does not lie":     {"data": []string{"../token"}},
		"pairs.csv does not lie":    {"data": []string{examplePairs}},
		"corpus/b.txt, or a link":   {"data": []string{"corpus"}},
		"is not a preset":           {"config": []string{"../state.db"}},
		"store is for":              {"config": []string{"stray.yaml"}},
		"tracking.mlflow is for":    {"set": object{"TRACKING": object{"mlflow": s.Address}}},
		"pretrained must name":      {"set": object{"pretrained": t.TempDir()}},
		"space.store does not":      {"sweep": object{"space": object{"store": []string{"a", "b"}}}},
		"did you mean model.width?": {"set": object{"model.widht": 8}},
	} {
		request := object{"name": "job", "data": []string{"pairs.csv"}}
		maps.Copy(request, change)
		s.expect(400, want, "POST /v1/jobs", request)
	}
	if job := s.await(s.submit("pretrained", "-c", "t5"), queue.Failed); !strings.Contains(job.Error, "put the model in models/google/flan-t5-small") {
		t.Errorf("a job whose base the operator has not given failed with %q", job.Error)
	}
	s.expect(400, "outside its folder", "PUT /v1/data/x?unpack=true", archiveOf(tar.Header{Name: "../x.txt"}))
	s.expect(400, "is a link", "PUT /v1/data/x?unpack=true", archiveOf(tar.Header{Name: "x.txt", Typeflag: tar.TypeSymlink, Linkname: "../../token"}))
	s.expect(400, "not hold a finished run", "PUT /v1/runs/x", archiveOf(tar.Header{Name: "x.txt"}))
	s.expect(400, "cannot be a name", "PUT /v1/data/..%2Ftoken", []byte("x"))
	s.expect(409, "exists already", "PUT /v1/data/pairs.csv", []byte("x"))
	s.expect(413, "100 kB", "PUT /v1/data/x", make([]byte, 100_001))
	s.expect(413, "1024 lines", "POST /v1/transfer", object{"run": "x", "to": "y", "texts": slices.Repeat([]string{"a"}, 1025)})
	s.expect(413, "", "POST /v1/transfer", object{"run": "x", "to": "y", "texts": []string{strings.Repeat("a", 1<<20)}})
	s.expect(404, "no run", "POST /v1/transfer", object{"run": "../runs", "to": "y", "texts": []string{"a"}})
	s.expect(200, `"pairs.csv","stray.yaml"]`, "GET /v1/data", nil)
}
