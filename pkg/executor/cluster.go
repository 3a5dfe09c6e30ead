package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"restyle/pkg/config"
	"restyle/pkg/run"
)

const (
	mostAttempts = 5                // in a row that get no further
	patience     = 10 * time.Minute // with a scheduler that has answered before
	logLines     = 30
)

// Cluster runs each stage as a job. It keeps no state: a job's name follows from its stage and store, so that a later
// process, or one beside this, finds the job and does not submit another.
type Cluster struct {
	Scheduler
	Settings config.Cluster
	Store    run.Store // by its absolute path
	Flags    []string  // of restyle stage
	GPU      bool
	Log      *zap.Logger
	// Follow looks at what a stage has written, and returns the furthest step that it has reached.
	Follow func(run.Stage) int
}

// tracked is a stage that has not finished.
type tracked struct {
	Stage
	job             Job
	status          Status       // the ID is empty while it has no job
	interest        *flock.Flock // shared by all that await the job, so that only the last cancels it
	attempts, reach int
}

// submission is one call of Run.
type submission struct {
	Cluster
	left     unfinished
	stages   []*tracked
	finished func(run.Stage) error
	answered time.Time
}

// stageFailure is what trying again would not mend.
type stageFailure struct{ error }

func (f stageFailure) Unwrap() error { return f.error }

// Run implements Executor. A job that ends with its stage neither finished nor failed, as when it is killed or runs out
// of time, is submitted again.
func (c Cluster) Run(ctx context.Context, stages []Stage, finished func(run.Stage) error) error {
	if err := os.MkdirAll(c.Store.Path(jobsFolder), 0o777); err != nil {
		return err
	}
	s := &submission{Cluster: c, left: setOf(stages), finished: finished}
	for _, stage := range stages {
		s.stages = append(s.stages, &tracked{Stage: stage, job: c.job(stage), interest: c.lock(stage.ID + ".awaited")})
	}
	for {
		err := s.inTurn(func() error { return s.poll(ctx) })
		if err != nil && !errors.As(err, new(stageFailure)) && time.Since(s.answered) < patience {
			c.Log.Warn("the scheduler will be asked again", zap.Error(err))
			err = nil
		}
		if err == nil && len(s.stages) == 0 {
			return nil
		} else if err == nil {
			select {
			case <-time.After(c.Settings.Poll):
				continue
			case <-ctx.Done():
			}
		}
		return errors.Join(cmp.Or(context.Cause(ctx), err), s.inTurn(func() error { return s.cancel(ctx) }))
	}
}

func (c Cluster) job(stage Stage) Job {
	job := Job{Name: jobName(c.Store, stage.Stage), GPU: c.GPU && stage.Size != NoTensors, LogFile: c.file(stage.ID, logSuffix)}
	device := "--device=cpu"
	if job.GPU {
		device = "--device=cuda"
	}
	job.Arguments = append([]string{"stage", string(c.Store), c.file(stage.ID, descriptionSuffix), "--failure=" + c.file(stage.ID, failureSuffix),
		device, fmt.Sprint("--threads=", c.Settings.CPUs)}, c.Flags...)
	return job
}

// inTurn keeps two processes from both seeing that a stage has no job, and submitting one.
func (s *submission) inTurn(body func() error) error {
	lock := s.lock("turn")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return body()
}

// poll asks the scheduler before the store, so that a job which ends in between is not taken for lost.
func (s *submission) poll(ctx context.Context) error {
	live, err := s.Live(ctx)
	if err != nil {
		return err
	}
	stored, err := s.Store.Finished()
	if err != nil {
		return stageFailure{err}
	}
	jobs := map[string]string{}
	for _, t := range s.stages {
		status, lives := live[t.job.Name]
		switch {
		case stored[t.ID]:
			err = s.end(t)
		case lives:
			err, jobs[t.ID] = s.watch(t, status), status.ID
		case t.status.ID != "":
			err = s.lose(ctx, t)
		}
		if err != nil {
			return stageFailure{fmt.Errorf("%s: %w", t.Name, err)}
		}
	}
	s.stages = slices.DeleteFunc(s.stages, func(t *tracked) bool { return !s.left[t.ID] })
	for _, t := range s.stages {
		if t.status.ID == "" && len(jobs) < s.Settings.Jobs && ctx.Err() == nil {
			if err := s.submit(ctx, t, jobs); err != nil {
				return fmt.Errorf("%s: %w", t.Name, err)
			}
		}
	}
	s.answered = time.Now()
	return nil
}

// submit adds to the jobs, which are by stage, unless the stage must wait.
func (s *submission) submit(ctx context.Context, t *tracked, jobs map[string]string) error {
	t.job.After = nil
	for _, parent := range s.left.awaitedBy(t.Stage) {
		if !s.Chains() || jobs[parent] == "" {
			return nil
		}
		t.job.After = append(t.job.After, jobs[parent])
	}
	if err := cmp.Or(t.interest.RLock(), os.RemoveAll(s.file(t.ID, failureSuffix)), run.WriteJSON(s.file(t.ID, descriptionSuffix), t.Stage.Stage)); err != nil {
		return stageFailure{err}
	}
	id, err := s.Submit(ctx, t.job)
	if err == nil {
		t.status, jobs[t.ID] = Status{ID: id}, id
		s.Log.Info("submitted", zap.String("stage", t.Name), zap.String("job", id))
	}
	return err
}

func (s *submission) watch(t *tracked, status Status) error {
	if status.ID != t.status.ID {
		s.Log.Info("picked up", zap.String("stage", t.Name), zap.String("job", status.ID))
	}
	if status.Waiting != "" && status.Waiting != t.status.Waiting {
		s.Log.Info("waiting", zap.String("stage", t.Name), zap.String("reason", status.Waiting))
	}
	t.status = status
	s.follow(t)
	return t.interest.RLock()
}

func (s *submission) follow(t *tracked) {
	if step := s.Follow(t.Stage.Stage); step > t.reach {
		t.reach, t.attempts = step, 0
	}
}

func (s *submission) end(t *tracked) error {
	s.follow(t)
	delete(s.left, t.ID)
	return errors.Join(t.interest.Close(), os.RemoveAll(t.interest.Path()), os.RemoveAll(s.file(t.ID, descriptionSuffix)), s.finished(t.Stage.Stage))
}

// lose is for a job that has ended without finishing its stage.
func (s *submission) lose(ctx context.Context, t *tracked) error {
	id := t.status.ID
	if t.status = (Status{}); s.left.awaitedBy(t.Stage) != nil { // it went with its parent's
		return nil
	}
	s.follow(t)
	failure := readFailure(s.file(t.ID, failureSuffix))
	if t.attempts++; failure == nil && t.attempts < mostAttempts {
		s.Log.Warn("its job ended early, and it will go on in another", zap.String("stage", t.Name), zap.String("job", id))
		return nil
	}
	s.Log.Error(fmt.Sprintf("job %s failed, and its log ends:\n%s", id, lastLines(s.Scheduler.Log(ctx, t.job, id), logLines)))
	return cmp.Or(failure, fmt.Errorf("%d jobs in a row ended early and got no further: see the log of job %s, and cluster.memory_mb", mostAttempts, id))
}

// cancel ends the jobs that no other process awaits.
func (s *submission) cancel(ctx context.Context) error {
	var ids []string
	for _, t := range s.stages {
		if err := t.interest.Unlock(); err == nil && t.status.ID != "" && s.left[t.ID] {
			if last, _ := t.interest.TryLock(); last {
				ids = append(ids, t.status.ID)
			}
			_ = t.interest.Close() // it only guards others' jobs
		}
	}
	if ids == nil {
		return nil
	}
	s.Log.Info("cancelling", zap.Int("jobs", len(ids)))
	return s.Cancel(ctx, ids)
}
