package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"restyle/libtorch"
	"restyle/pkg/child"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/run"
	"restyle/pkg/service/queue"
	"restyle/pkg/sweep"
)

// What a job's folder holds, beside its log.
const (
	eventsFile, settingsFile, specFile = "events.jsonl", "settings.yaml", "sweep.yaml"
	runFolder, sweepFolder             = "run", "sweep"
	finishedFile                       = "finished" // its run is whole, and may have been moved to its place already
)

// mostKills ends a job that keeps being killed, as one that runs out of memory is.
const mostKills = 25

// runner is what the workers share.
type runner struct {
	woken   chan struct{}
	turn    sync.Mutex                    // over cancels, and the taking and cancelling of a job
	cancels map[string]context.CancelFunc // by job, for its latest start
}

func (r *runner) init() { r.woken, r.cancels = make(chan struct{}, 1), map[string]context.CancelFunc{} }

func (r *runner) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// work runs one job after another on a slot, until the service stops.
func (s *service) work(slot compute.Choice) {
	for s.stopping.Err() == nil {
		ctx, cancel := context.WithCancel(s.stopping)
		s.turn.Lock()
		job, settings, err := s.queue.Take(string(slot.Device))
		if err == nil && job != nil {
			s.cancels[job.ID] = cancel
		}
		if s.turn.Unlock(); err == nil && job != nil {
			s.wake() // another worker, for any further job
			s.Log.Info("starting a job", zap.String("id", job.ID), zap.String("name", job.Name), zap.String("device", job.Device))
			err = s.end(*job, s.runJob(ctx, *job, settings, slot))
		}
		if cancel(); err != nil {
			s.Log.Error("the queue failed", zap.Error(err))
		}
		if job == nil || err != nil {
			select {
			case <-s.woken:
			case <-s.stopping.Done():
			case <-time.After(5 * time.Second):
			}
		}
	}
}

// runJob leaves a finished run in the job's folder.
func (s *service) runJob(ctx context.Context, job queue.Job, document []byte, slot compute.Choice) error {
	folder := s.path(jobsFolder, job.ID)
	if _, err := os.Stat(filepath.Join(folder, finishedFile)); err == nil {
		return nil
	}
	command, err := s.command(job, document, slot)
	if err == nil {
		err = command.Run(ctx)
	}
	if err == nil && job.Kind == "sweep" {
		err = copyWinner(ctx, folder)
	}
	if err != nil {
		return err
	}
	return run.WriteFile(filepath.Join(folder, finishedFile), nil)
}

// command checks the job's data again, since a link may have been put there while it waited.
func (s *service) command(job queue.Job, document []byte, slot compute.Choice) (c child.Command, err error) {
	c = child.Command{Program: s.Program, Folder: s.path(jobsFolder, job.ID), Yields: true}
	in := func(name string) string { return filepath.Join(c.Folder, name) }
	var r JobRequest
	if err := cmp.Or(json.Unmarshal(job.Request, &r), os.MkdirAll(c.Folder, 0o700), run.WriteFile(in(settingsFile), document)); err != nil {
		return c, err
	}
	settings, err := config.Read([]string{in(settingsFile)}, "", nil)
	spec, dataErr := s.locate(r)
	if err := cmp.Or(err, dataErr); err != nil {
		return c, err
	}
	if slot.Threads = min(slot.Threads, cmp.Or(settings.Threads, slot.Threads)); settings.Device == "cpu" {
		slot.Device = libtorch.CPU
	}
	c.Arguments = append(spec.DataFlags(), "--config="+in(settingsFile), "--output="+in(runFolder))
	if r.Sweep != nil {
		spec.Config, spec.Design = sweep.List{in(settingsFile)}, *r.Sweep
		written, _ := yaml.Marshal(spec) // it came from JSON
		c.Arguments, err = []string{"--config=" + in(specFile), "--output=" + in(sweepFolder)}, run.WriteFile(in(specFile), written)
	}
	tracking := s.Settings.Tracking
	c.Arguments = append(append([]string{job.Kind}, c.Arguments...), append(slot.Flags(), "--events="+in(eventsFile))...)
	c.Arguments = append(c.Arguments, s.Settings.Flags(append([]string{"cuda_graphs", "parallel"}, config.ExecutorKeys...)...)...)
	c.Variables = []string{
		"RESTYLE_TRACKING_MLFLOW=" + tracking.MLflow, "RESTYLE_TRACKING_NAME=" + job.Name,
		"RESTYLE_TRACKING_EXPERIMENT=" + cmp.Or(settings.Tracking.Experiment, tracking.Experiment),
	}
	return c, err
}

func copyWinner(ctx context.Context, folder string) error {
	state, err := sweep.Open(filepath.Join(folder, sweepFolder))
	if err != nil {
		return err
	}
	winner, err := run.Open(filepath.Join(folder, sweepFolder, sweep.RunFolder(state.Best().Number, state.Seeds[0])))
	if err != nil {
		return err
	}
	copied := filepath.Join(folder, runFolder)
	return cmp.Or(context.Cause(ctx), os.RemoveAll(copied), os.CopyFS(copied, os.DirFS(winner.Folder)))
}

// nameRun moves a job's run to its place, unless an earlier start did.
func (s *service) nameRun(job queue.Job) error {
	if trained := s.path(jobsFolder, job.ID, runFolder); run.Exists(trained) {
		return os.Rename(trained, s.path(runsFolder, job.Name))
	}
	return nil
}

// end records how a start of a job went, unless the job has been cancelled since. A finished run gets its name.
func (s *service) end(started queue.Job, failure error) error {
	s.names.Lock()
	defer s.names.Unlock()
	job, err := s.queue.Change(started.ID, func(job *queue.Job) error {
		if job.State != queue.Running || job.Starts != started.Starts {
			return nil
		}
		if failure == nil {
			failure = s.nameRun(*job)
		}
		s.record(job, failure)
		return nil
	})
	if err == nil {
		s.Log.Info("a job stopped", zap.String("id", job.ID), zap.String("state", string(job.State)), zap.NamedError("cause", failure))
	} else if errors.Is(err, queue.ErrNoJob) { // cancelled, and deleted at once
		err = nil
	}
	return err
}

func (s *service) record(job *queue.Job, failure error) {
	switch job.State = queue.Queued; {
	case failure == nil:
		job.State = queue.Done
	case s.stopping.Err() != nil:
	case child.WasKilled(failure) && job.Kills < mostKills:
		job.Kills++
	default:
		job.State, job.Error = queue.Failed, s.withoutFolder(failure)
	}
}
