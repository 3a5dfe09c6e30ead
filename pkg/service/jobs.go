package service

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"restyle/pkg/child"
	"restyle/pkg/config"
	"restyle/pkg/service/queue"
	"restyle/pkg/sweep"
)

type jobInput struct {
	ID string `path:"id"`
}

// Jobs is a list of them, newest first.
type Jobs struct {
	Jobs []queue.Job `json:"jobs"`
}

func (a *api) routeJobs() {
	route(a, "POST /v1/jobs", "Queue a job that trains a run, or that sweeps and keeps the best", a.submit)
	route(a, "GET /v1/jobs", "List jobs", func(_ context.Context, input *struct {
		State queue.State `query:"state" enum:"queued,running,done,failed,cancelled"`
		Limit int         `query:"limit" default:"200" minimum:"1" maximum:"10000"`
	},
	) (*reply[Jobs], error) {
		jobs, err := a.queue.List(input.State, input.Limit)
		return answer(Jobs{jobs}, err)
	})
	route(a, "GET /v1/jobs/{id}", "Give a job", func(_ context.Context, input *jobInput) (*reply[queue.Job], error) {
		return answer(a.queue.Get(input.ID))
	})
	route(a, "POST /v1/jobs/{id}/cancel", "Cancel a job, which keeps its checkpoints", a.cancel)
	route(a, "POST /v1/jobs/{id}/retry", "Queue a failed or cancelled job again, to go on where it stopped", a.retry)
	route(a, "DELETE /v1/jobs/{id}", "Delete a job that has ended, with its log and its trials but not its run", a.deleteJob)
	a.stream("GET /v1/jobs/{id}/logs", "Give a job's log from a byte on, and with follow=true until it ends", "text/plain; charset=utf-8", a.tail(child.LogFile), "follow", "offset")
	a.stream("GET /v1/jobs/{id}/events", "Give a job's events in the same way", "application/x-ndjson", a.tail(eventsFile), "follow", "offset")
	for file, media := range map[string]string{sweep.StateFile: "application/json", sweep.TableFile: "text/csv", sweep.BestFile: "application/yaml", sweep.PageFile: "text/html"} {
		a.stream("GET /v1/jobs/{id}/"+file, "Give a sweep's "+file, media+"; charset=utf-8", func(w http.ResponseWriter, r *http.Request) error {
			job, err := a.queue.Get(r.PathValue("id"))
			if err != nil {
				return err
			}
			return sendFile(w, a.path(jobsFolder, job.ID, sweepFolder, file), "the job has no "+file+" so far")
		})
	}
	route(a, "GET /v1/presets", "List the presets", func(context.Context, *none) (*reply[[]string], error) { return answer(config.Presets(), nil) })
}

func sendFile(w http.ResponseWriter, path, ifMissing string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusNotFound, "%s", ifMissing)
	} else if err == nil {
		_, _ = w.Write(data) // the caller may have gone
	}
	return err
}

func (s *service) activeJobs() ([]queue.Job, error) {
	const all = 1 << 30
	queued, err := s.queue.List(queue.Queued, all)
	running, runningErr := s.queue.List(queue.Running, all) // second, so that one which starts meanwhile is not missed
	return slices.Concat(queued, running), errors.Join(err, runningErr)
}

func (s *service) cancel(_ context.Context, input *jobInput) (*reply[queue.Job], error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	job, err := s.queue.Change(input.ID, func(job *queue.Job) error {
		if job.State == queue.Done || job.State == queue.Failed {
			return refuse(http.StatusConflict, "the job is %s already", job.State)
		}
		job.State = queue.Cancelled
		return nil
	})
	if cancel := s.cancels[job.ID]; err == nil && cancel != nil {
		cancel()
	}
	return answer(job, err)
}

func (s *service) retry(_ context.Context, input *jobInput) (*reply[queue.Job], error) {
	job, err := s.queue.Get(input.ID)
	if err != nil {
		return nil, err
	} else if job.State != queue.Failed && job.State != queue.Cancelled {
		return nil, refuse(http.StatusConflict, "the job is %s, and only one that failed or was cancelled can be retried", job.State)
	}
	return answer(s.enqueue(job.Name, func() (queue.Job, error) {
		return s.queue.Change(job.ID, func(job *queue.Job) error {
			job.State, job.Error, job.Kills = queue.Queued, "", 0
			return nil
		})
	}))
}

func (s *service) deleteJob(ctx context.Context, input *jobInput) (*none, error) {
	job, err := s.queue.Get(input.ID)
	if err != nil {
		return nil, err
	} else if !job.State.Active() {
		err = child.Await(ctx, s.path(jobsFolder, job.ID)) // a cancelled one may still be saving
	}
	if err != nil {
		return nil, err
	}
	return nil, s.remove(s.path(jobsFolder, job.ID), func() error {
		if job, err = s.queue.Get(job.ID); err == nil && job.State.Active() {
			return refuse(http.StatusConflict, "the job is %s: cancel it first", job.State)
		}
		return errors.Join(err, s.queue.Delete(job.ID))
	})
}

// tail sends a file of a job's folder. One that follows ends with the job, or with the service.
func (s *service) tail(name string) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		follow, _ := strconv.ParseBool(r.FormValue("follow"))
		offset, _ := strconv.ParseInt(r.FormValue("offset"), 10, 64)
		job, err := s.queue.Get(r.PathValue("id"))
		if err != nil {
			return err
		}
		for ; ; job, _ = s.queue.Get(job.ID) { // a job that has gone is not active
			if file, err := os.Open(s.path(jobsFolder, job.ID, name)); err == nil {
				sent, _ := io.Copy(w, io.NewSectionReader(file, max(0, offset), 1<<60))
				offset, _ = max(0, offset)+sent, file.Close()
			}
			if !follow || !job.State.Active() {
				return nil
			}
			_ = http.NewResponseController(w).Flush() // if the caller has gone, its context ends
			select {
			case <-time.After(200 * time.Millisecond):
			case <-r.Context().Done():
				return nil
			case <-s.stopping.Done():
				panic(http.ErrAbortHandler) // so that the caller does not take it for the job's end
			}
		}
	}
}
