package track_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"restyle/pkg/track"
)

func TestFiguresWaitWhileMLflowIsDown(t *testing.T) {
	var up atomic.Bool
	var turn sync.Mutex
	calls := ""
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); up.Load() {
			turn.Lock()
			defer turn.Unlock()
			calls += fmt.Sprintf("%s %s\n", r.URL.Path, body)
			fmt.Fprint(w, `{"experiment": {"experiment_id": "3"}, "runs": [{"info": {"run_id": "earlier"}}]}`)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()
	warned := make(chan error, 2)
	m := &track.MLflow{Address: server.URL, Experiment: "e", ID: "ID", Params: map[string]any{"seed": 2}, Warn: func(err error) { warned <- err }}
	m.Start()
	for step := range 1500 {
		m.Log(track.Scalar{Stage: "agent a's-to-b", Name: "loss", Value: 1, Step: step})
	}
	if err := <-warned; !strings.Contains(err.Error(), "502") {
		t.Errorf("the warning is %v", err)
	}
	up.Store(true)
	m.End("FINISHED")
	if len(warned) > 0 || strings.Count(calls, `"key":"agent a s-to-b/loss"`) < 1500 || strings.Contains(calls, "runs/create") ||
		!strings.Contains(calls, `"run_id":"earlier","status":"FINISHED"`) || !strings.Contains(calls, `"experiment_ids":["3"]`) {
		t.Errorf("%d more warnings, and the calls %.2000s", len(warned), calls)
	}
}
