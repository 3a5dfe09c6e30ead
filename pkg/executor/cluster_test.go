package executor

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"restyle/pkg/config"
	"restyle/pkg/run"
)

// queue is a Scheduler whose jobs never start.
type queue struct {
	sync.Mutex
	live      map[string]Status
	submitted int
	loses     bool
	downUntil time.Time
}

func (*queue) Chains() bool                            { return false }
func (*queue) Log(context.Context, Job, string) string { return "" }

func (q *queue) Submit(_ context.Context, job Job) (string, error) {
	q.Lock()
	defer q.Unlock()
	if q.submitted++; !q.loses {
		q.live[job.Name] = Status{ID: job.Name}
	}
	return job.Name, nil
}

func (q *queue) Live(context.Context) (map[string]Status, error) {
	q.Lock()
	defer q.Unlock()
	if time.Now().Before(q.downUntil) {
		return nil, errors.New("down")
	}
	return maps.Clone(q.live), nil
}

func (q *queue) Cancel(_ context.Context, ids []string) error {
	q.Lock()
	defer q.Unlock()
	for _, id := range ids {
		delete(q.live, id)
	}
	return nil
}

func (q *queue) after(wait time.Duration, look func()) {
	time.Sleep(wait)
	q.Lock()
	defer q.Unlock()
	look()
}

func onQueue(t *testing.T, body func(t *testing.T, q *queue, c Cluster, submit func(stages int) (stop func() error))) {
	synctest.Test(t, func(t *testing.T) {
		q := &queue{live: map[string]Status{}}
		c := Cluster{Scheduler: q, Settings: config.Cluster{Jobs: 3, Poll: time.Second}, Store: run.Store(t.TempDir()), Log: zap.NewNop(), Follow: func(run.Stage) int { return 0 }}
		body(t, q, c, func(stages int) func() error {
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() { ended <- c.Run(ctx, independent(stages, Small), func(run.Stage) error { return nil }) }()
			synctest.Wait()
			return func() error { cancel(); return <-ended }
		})
	})
}

func TestSubmittersShareJobsAndTheLastCancelsThem(t *testing.T) {
	onQueue(t, func(t *testing.T, q *queue, _ Cluster, submit func(int) func() error) {
		first, second := submit(5), submit(2)
		if _ = first(); q.submitted != 3 || len(q.live) != 2 {
			t.Errorf("%d were submitted and %d live, want the limit of 3, and the second's 2", q.submitted, len(q.live))
		}
		if _ = second(); len(q.live) != 0 {
			t.Errorf("%v still live", q.live)
		}
	})
}

func TestJobsThatKeepEndingEarlyAreGivenUp(t *testing.T) {
	onQueue(t, func(t *testing.T, q *queue, _ Cluster, submit func(int) func() error) {
		q.loses = true
		stop := submit(1)
		time.Sleep(time.Minute)
		if err := stop(); q.submitted != mostAttempts || !strings.Contains(err.Error(), "stage 0: 5 jobs in a row") {
			t.Errorf("got %v after %d", err, q.submitted)
		}
	})
}

func TestASchedulerThatIsDownForAWhileIsWaitedFor(t *testing.T) {
	onQueue(t, func(t *testing.T, q *queue, c Cluster, submit func(int) func() error) {
		stop := submit(1)
		q.after(0, func() { q.downUntil = time.Now().Add(5 * time.Minute) })
		q.after(6*time.Minute, func() { _ = os.Mkdir(c.Store.Path("0"), 0o700) })
		time.Sleep(time.Minute)
		if err := stop(); err != nil || q.submitted != 1 {
			t.Errorf("got %v after %d", err, q.submitted)
		}
	})
}
