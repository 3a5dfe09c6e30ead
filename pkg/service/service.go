// Package service is restyle serve: a queue of training jobs, their runs, and inference over HTTP. All that it reads
// and writes for its callers lies in one folder.
package service

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/hub"
	"restyle/pkg/run"
	"restyle/pkg/service/pool"
	"restyle/pkg/service/queue"
)

// What the service's folder holds.
const (
	runsFolder, dataFolder, jobsFolder, modelsFolder = "runs", "data", "jobs", "models"
	scratchFolder                                    = ".scratch" // uploads under way, and what is being deleted
	TokenFile                                        = "token"
	InferenceTokenFile                               = "inference-token"
	AddressFile                                      = "address"
)

// Options are the operator's.
type Options struct {
	Folder, Address string
	Program         string          // restyle's path
	Settings        config.Settings // read for the device, the threads, the executor and tracking
	PerDevice       int             // jobs side by side on each, or on a cluster; 0 for the usual number
	Memory          int64           // bounds that of the open runs
	MostUpload      int64           // bytes, both as sent and unpacked
	Log             *zap.Logger
	Listening       func(address string) // may be nil
}

type service struct {
	Options
	tokens   tokens
	queue    *queue.Queue
	pool     *pool.Pool
	metrics  *metrics
	stopping context.Context // ends when the service begins to drain

	names   sync.RWMutex // over the names of runs, aliases and data, which requests to rewrite only read
	aliases map[string][]string
	runner
}

// Serve serves until ctx ends. It then answers the calls that it has taken, has its jobs save, and returns nil.
// It confines the process's pretrained models to the service's folder.
func Serve(ctx context.Context, o Options) (err error) {
	s := &service{Options: o}
	slots, err := compute.Slots(o.Settings, o.PerDevice, 1)
	if err != nil {
		return err
	}
	if o.Settings.OnCluster() && o.Settings.Device == "cuda" { // which is for the jobs
		o.Settings.Device = "auto"
	}
	inference, err := compute.Choose(o.Settings)
	if err != nil {
		return err
	}
	lock, err := s.openFolder()
	if err != nil {
		return err
	}
	defer lock.Close()
	listener, err := net.Listen("tcp", o.Address)
	if err != nil {
		return fault.Inputf("cannot listen on %s: %w", o.Address, err)
	}
	defer listener.Close()
	if s.queue, err = queue.Open(s.path("state.db")); err != nil {
		return err
	}
	defer s.queue.Close()
	s.metrics = newMetrics(s)
	s.pool = &pool.Pool{Bound: o.Memory, Assignments: inference.Assignments(), Batched: s.metrics.batched}
	defer s.pool.Drop("")
	if s.aliases, err = s.queue.Aliases(); err == nil {
		err = cmp.Or(s.markPromoted(), s.tokens.load(s.Folder), run.WriteFile(s.path(AddressFile), []byte(listener.Addr().String()+"\n")))
	}
	if err != nil {
		return err
	}
	return s.serve(ctx, listener, slots)
}

func (s *service) openFolder() (lock *flock.Flock, err error) {
	if s.Folder, err = filepath.Abs(s.Folder); err == nil {
		err = os.MkdirAll(s.Folder, 0o700)
	}
	if err == nil {
		s.Folder, err = filepath.EvalSymlinks(s.Folder)
	}
	if err != nil {
		return nil, fault.Inputf("cannot use the service's folder: %w", err)
	}
	lock = flock.New(s.path(".lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fault.Inputf("another service is using %s", s.Folder))
	}
	err = errors.Join(os.RemoveAll(s.path(scratchFolder)), os.Setenv(hub.ShelfVariable, s.path(modelsFolder)))
	for _, folder := range []string{runsFolder, dataFolder, jobsFolder, modelsFolder, scratchFolder} {
		err = cmp.Or(err, os.MkdirAll(s.path(folder), 0o700))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (s *service) path(names ...string) string {
	return filepath.Join(append([]string{s.Folder}, names...)...)
}

func (s *service) serve(ctx context.Context, listener net.Listener, slots []compute.Choice) error {
	const drain = time.Minute
	var stop context.CancelFunc
	s.stopping, stop = context.WithCancel(ctx)
	s.init()
	var workers sync.WaitGroup
	for _, slot := range slots {
		workers.Go(func() { s.work(slot) })
	}
	defer workers.Wait()
	defer stop()
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: zap.NewStdLog(s.Log)}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		s.Log.Warn("listening beyond this machine, with no encryption: put a proxy with TLS in front")
	}
	if s.Listening != nil {
		s.Listening(listener.Addr().String())
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("stopping: answering the calls under way, and saving the jobs")
	draining, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	return errors.Join(server.Shutdown(draining), server.Close())
}
