// Package pool keeps runs open for rewriting, within a bound on memory, and batches the calls to each.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"restyle/pkg/restyle"
	"restyle/pkg/run"
)

// ErrTooLarge is a run that would pass the bound alone.
var ErrTooLarge = errors.New("the run needs more memory than the service's --memory allows")

// Pool is safe for concurrent use.
type Pool struct {
	Bound       int64                               // in bytes
	Assignments []string                            // for restyle.Open
	Batched     func(texts int, took time.Duration) // may be nil

	turn    sync.Mutex
	models  []*Model      // least recently used first
	changed chan struct{} // closed, and replaced, when a model leaves
}

// Model is an open run. Its holders keep it open.
type Model struct {
	*restyle.Run
	pool    *Pool
	folder  string
	version time.Time
	size    int64
	holders int
	retired bool
	opening sync.Once
	err     error
	batcher
}

// Acquire opens a run unless it is open. It closes idle ones to make room, and waits if those are too few.
func (p *Pool) Acquire(ctx context.Context, folder string) (*Model, error) {
	version, err := run.Changed(folder)
	if err != nil {
		return nil, err
	}
	m, _ := p.hold(folder, version, 0)
	if m == nil {
		size, err := restyle.Memory(folder)
		if err != nil {
			return nil, err
		} else if size > p.Bound {
			return nil, ErrTooLarge
		}
		var wait <-chan struct{}
		for m, wait = p.hold(folder, version, size); m == nil; m, wait = p.hold(folder, version, size) {
			select {
			case <-wait:
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
	}
	if m.opening.Do(func() { m.Run, m.err = restyle.Open(folder, p.Assignments...) }); m.err != nil {
		p.retire(func(other *Model) bool { return other == m })
		m.Release()
		return nil, m.err
	}
	return m, nil
}

// hold finds a model or, given its size, makes room for it. If it can do neither, it gives what to wait on.
func (p *Pool) hold(folder string, version time.Time, size int64) (*Model, <-chan struct{}) {
	p.turn.Lock()
	defer p.turn.Unlock()
	for i, m := range p.models {
		if m.folder == folder && m.version.Equal(version) && !m.retired {
			m.holders, p.models = m.holders+1, append(slices.Delete(p.models, i, i+1), m)
			return m, nil
		}
	}
	if size == 0 {
		return nil, nil
	}
	// A busy model that must go takes no new holders, so that a steady stream of them cannot starve this one.
	kept := size
	for _, m := range slices.Backward(p.models) {
		if m.retired = m.retired || m.folder == folder || kept+m.size > p.Bound; !m.retired {
			kept += m.size
		}
	}
	if p.sweep(); p.used()+size > p.Bound {
		return nil, p.waiting()
	}
	p.models = append(p.models, &Model{pool: p, folder: folder, version: version, size: size, holders: 1})
	return p.models[len(p.models)-1], nil
}

func (p *Pool) waiting() <-chan struct{} {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.changed
}

// sweep closes the retired models that no one holds.
func (p *Pool) sweep() {
	p.models = slices.DeleteFunc(p.models, func(m *Model) bool {
		if !m.retired || m.holders > 0 {
			return false
		}
		if m.Run != nil {
			m.Close()
		}
		if p.changed != nil {
			close(p.changed)
			p.changed = nil
		}
		return true
	})
}

func (p *Pool) used() (bytes int64) {
	for _, m := range p.models {
		bytes += m.size
	}
	return bytes
}

// Use is the number of open runs, and the memory that they count for.
type Use struct{ Runs, Bytes int64 }

// Used is the pool's use now.
func (p *Pool) Used() Use {
	p.turn.Lock()
	defer p.turn.Unlock()
	return Use{int64(len(p.models)), p.used()}
}

// Release ends a hold.
func (m *Model) Release() {
	m.pool.turn.Lock()
	defer m.pool.turn.Unlock()
	m.holders--
	m.pool.sweep()
}

// retire closes some models as they fall idle. It gives what to wait on if any is left.
func (p *Pool) retire(chosen func(*Model) bool) <-chan struct{} {
	p.turn.Lock()
	defer p.turn.Unlock()
	for _, m := range p.models {
		m.retired = m.retired || chosen(m)
	}
	if p.sweep(); !slices.ContainsFunc(p.models, chosen) {
		return nil
	}
	return p.waiting()
}

// Drop closes a run, or with no folder all, once the calls to it have ended.
func (p *Pool) Drop(folder string) {
	chosen := func(m *Model) bool { return folder == "" || m.folder == folder }
	for wait := p.retire(chosen); wait != nil; wait = p.retire(chosen) {
		<-wait
	}
}
