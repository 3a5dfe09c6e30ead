package track

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// MLflow's limits for one call, and ours for a tracker that is slow or down.
const (
	metricsPerCall, paramsPerCall = 1000, 100
	mostWaiting                   = 100_000
	sendEvery, lastWait           = time.Second, 5 * time.Second
)

// MLflow logs one run, from a goroutine of its own. A run that goes on after a stop is the same run there.
type MLflow struct {
	Address, Experiment string
	Name, ID            string // of the run
	Params              map[string]any
	Warn                func(error) // called at the first failure, and if anything is left unsent

	turn    sync.Mutex
	waiting []Scalar
	remote  string // its id there, once it has its parameters
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start begins to send what is logged.
func (m *MLflow) Start() {
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.stopped = make(chan struct{})
	go func() {
		defer close(m.stopped)
		var once sync.Once
		for ctx.Err() == nil {
			if err := m.send(ctx); err != nil && ctx.Err() == nil {
				once.Do(func() { m.Warn(fmt.Errorf("MLflow is not taking figures, so they are kept for later: %w", err)) })
			}
			select {
			case <-ctx.Done():
			case <-time.After(sendEvery):
			}
		}
	}()
}

// Log never waits.
func (m *MLflow) Log(scalars ...Scalar) {
	m.turn.Lock()
	defer m.turn.Unlock()
	m.waiting = append(m.waiting, scalars[:min(len(scalars), mostWaiting-len(m.waiting))]...)
}

// End sends what is left, for a few seconds at most. The status is FINISHED, FAILED or KILLED.
func (m *MLflow) End(status string) {
	m.stop()
	<-m.stopped
	ctx, cancel := context.WithTimeout(context.Background(), lastWait)
	defer cancel()
	err := m.send(ctx)
	if err == nil {
		err = m.call(ctx, "runs/update", object{"run_id": m.remote, "status": status, "end_time": time.Now().UnixMilli()}, nil)
	}
	if err != nil {
		m.Warn(fmt.Errorf("MLflow lacks some of this run's figures: %w", err))
	}
}

type object = map[string]any

var notInKey = regexp.MustCompile(`[^\pL\pN_-]+`)

func (m *MLflow) send(ctx context.Context) error {
	if m.remote == "" {
		if err := m.begin(ctx); err != nil {
			return err
		}
	}
	for {
		m.turn.Lock()
		sending := m.waiting[:min(len(m.waiting), metricsPerCall)]
		if m.turn.Unlock(); len(sending) == 0 {
			return nil
		}
		var metrics []object
		for _, s := range sending {
			stage := []rune(notInKey.ReplaceAllString(s.Stage, " "))
			metrics = append(metrics, object{"key": string(stage[:min(len(stage), 200)]) + "/" + s.Name, "value": s.Value, "step": s.Step, "timestamp": s.Time.UnixMilli()})
		}
		if err := m.call(ctx, "runs/log-batch", object{"run_id": m.remote, "metrics": metrics}, nil); err != nil {
			return err
		}
		m.turn.Lock()
		m.waiting = m.waiting[len(sending):]
		m.turn.Unlock()
	}
}

var errNotFound = errors.New("404 Not Found")

// begin finds or makes the experiment and the run.
func (m *MLflow) begin(ctx context.Context) error {
	type run struct {
		Info struct {
			ID string `json:"run_id"`
		}
	}
	var experiment struct {
		ID string `json:"experiment_id"`
	}
	var found struct {
		Runs []run
		Run  run
	}
	err := m.call(ctx, "experiments/get-by-name?experiment_name="+url.QueryEscape(m.Experiment), nil, &struct{ Experiment any }{&experiment})
	if errors.Is(err, errNotFound) {
		err = m.call(ctx, "experiments/create", object{"name": m.Experiment}, &experiment)
	}
	if err == nil {
		err = m.call(ctx, "runs/search", object{"experiment_ids": []string{experiment.ID}, "filter": "tags.restyle_run = '" + notInKey.ReplaceAllString(m.ID, "") + "'"}, &found)
	}
	if err == nil && len(found.Runs) > 0 {
		found.Run = found.Runs[0]
		err = m.call(ctx, "runs/update", object{"run_id": found.Run.Info.ID, "status": "RUNNING"}, nil)
	} else if err == nil {
		tags := []object{{"key": "restyle_run", "value": m.ID}}
		err = m.call(ctx, "runs/create", object{"experiment_id": experiment.ID, "run_name": m.Name, "start_time": time.Now().UnixMilli(), "tags": tags}, &found)
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(m.Params)), paramsPerCall) {
		var params []object
		for _, key := range keys {
			params = append(params, object{"key": key, "value": fmt.Sprint(m.Params[key])})
		}
		if err == nil {
			err = m.call(ctx, "runs/log-batch", object{"run_id": found.Run.Info.ID, "params": params}, nil)
		}
	}
	if err == nil {
		m.remote = found.Run.Info.ID
	}
	return err
}

// call posts a body, or with none gets.
func (m *MLflow) call(ctx context.Context, path string, body object, answer any) error {
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method = http.MethodPost
		data, _ = json.Marshal(body) // the trainer stops at a figure that is not finite
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(m.Address, "/")+"/api/2.0/mlflow/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	if request.Header.Set("Content-Type", "application/json"); os.Getenv("MLFLOW_TRACKING_USERNAME") != "" {
		request.SetBasicAuth(os.Getenv("MLFLOW_TRACKING_USERNAME"), os.Getenv("MLFLOW_TRACKING_PASSWORD"))
	} else if token := os.Getenv("MLFLOW_TRACKING_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch data, err = io.ReadAll(io.LimitReader(response.Body, 1<<24)); {
	case response.StatusCode == http.StatusNotFound:
		return errNotFound
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %.200s", response.Status, data)
	case err != nil || answer == nil:
		return err
	}
	return json.Unmarshal(data, answer)
}
