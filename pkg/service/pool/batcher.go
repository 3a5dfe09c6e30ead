package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"restyle/pkg/agent"
	"restyle/pkg/corpus"
)

// The limits of one run's calls, in texts.
const (
	MostWaiting = 4096
	mostBatched = 1024
)

// ErrBusy is a call past MostWaiting.
var ErrBusy = errors.New("too many texts are waiting for this run: try again shortly")

// Way is what the calls of one batch have in common.
type Way struct {
	corpus.Direction
	System  string
	Options agent.Options
}

type call struct {
	Way
	texts    []string
	rewrites [][]agent.Rewrite
	err      error
	done     chan struct{}
	abandon  func() // tells its batch that the caller has gone
}

// batcher rewrites together the calls that arrive while it is busy, so a lone call never waits.
type batcher struct {
	turn     sync.Mutex
	calls    []*call
	texts    int
	working  bool
	expected int       // calls: the callers of the last batch are likely to be back at once
	until    time.Time // when to stop waiting for them
}

// Batch is Rewrite, in a batch with any other calls of the same way.
func (m *Model) Batch(ctx context.Context, way Way, texts []string) ([][]agent.Rewrite, error) {
	c := &call{Way: way, texts: texts, done: make(chan struct{})}
	if m.turn.Lock(); m.texts+len(texts) > MostWaiting {
		m.turn.Unlock()
		return nil, ErrBusy
	}
	if m.calls, m.texts = append(m.calls, c), m.texts+len(texts); !m.working {
		m.working = true
		go m.work()
	}
	m.turn.Unlock()
	select {
	case <-c.done:
		return c.rewrites, c.err
	case <-ctx.Done():
	}
	m.turn.Lock()
	defer m.turn.Unlock()
	if i := slices.Index(m.calls, c); i >= 0 {
		m.calls, m.texts = slices.Delete(m.calls, i, i+1), m.texts-len(texts)
	} else {
		c.abandon()
	}
	return nil, context.Cause(ctx)
}

func (m *Model) work() {
	const mostWait, waitShare, look = 20 * time.Millisecond, 10, 100 * time.Microsecond
	for {
		m.turn.Lock()
		if len(m.calls) == 0 {
			m.working = false
			m.turn.Unlock()
			return
		} else if len(m.calls) < m.expected && time.Now().Before(m.until) {
			m.turn.Unlock()
			time.Sleep(look)
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		batch, texts := m.take(cancel)
		m.turn.Unlock()

		way, began := batch[0].Way, time.Now()
		rewrites, err := m.Using(way.System).Rewrite(ctx, way.From, way.To, texts, way.Options)
		if cancel(); m.pool.Batched != nil {
			m.pool.Batched(len(texts), time.Since(began))
		}
		m.turn.Lock()
		m.expected, m.until = len(batch)+len(m.calls), time.Now().Add(min(mostWait, time.Since(began)/waitShare))
		m.turn.Unlock()
		for _, c := range batch {
			if c.err = err; err == nil {
				c.rewrites, rewrites = rewrites[:len(c.texts)], rewrites[len(c.texts):]
			}
			close(c.done)
		}
	}
}

// take removes the oldest call, and those that can join it. cancel is called if all their callers go.
func (b *batcher) take(cancel func()) (batch []*call, texts []string) {
	var callers atomic.Int64
	way := b.calls[0].Way
	b.calls = slices.DeleteFunc(b.calls, func(c *call) bool {
		if batch != nil && (c.Way != way || len(texts)+len(c.texts) > mostBatched) {
			return false
		}
		callers.Add(1)
		batch, texts, c.abandon = append(batch, c), append(texts, c.texts...), func() {
			if callers.Add(-1) == 0 {
				cancel()
			}
		}
		return true
	})
	b.texts -= len(texts)
	return batch, texts
}
