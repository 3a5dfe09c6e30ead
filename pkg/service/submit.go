package service

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/service/queue"
	"restyle/pkg/sweep"
)

const mostQueued = 1000

// JobRequest is restyle train's command line or, with Sweep, a sweep's file.
type JobRequest struct {
	Name     string            `json:"name" doc:"Of the run that the job makes."`
	Data     []string          `json:"data,omitempty" maxItems:"100" doc:"Paths within the service's data folder."`
	BaseData []string          `json:"base_data,omitempty" maxItems:"100"`
	Styles   map[string]string `json:"styles,omitempty" maxProperties:"100" doc:"For each style, a file or a folder of prose there."`
	Config   []string          `json:"config,omitempty" maxItems:"100" doc:"Presets, or files within the data folder."`
	Set      map[string]any    `json:"set,omitempty"`
	Priority int               `json:"priority,omitempty" doc:"Higher starts sooner."`
	Sweep    *sweep.Design     `json:"sweep,omitempty"`
}

// jobsOwn are the settings that shape nothing and that a job may still choose. The others are the operator's.
var jobsOwn = []string{"device", "threads", "log.level", "log.format", "train.save_every", "decode.drafts", "tracking.tensorboard", "tracking.experiment"}

func (s *service) submit(_ context.Context, input *struct{ Body JobRequest }) (*reply[queue.Job], error) {
	r, job := input.Body, queue.Job{Name: input.Body.Name, Kind: "train", Priority: input.Body.Priority}
	settings, err := s.check(r)
	if err != nil {
		return nil, err
	} else if r.Sweep != nil {
		job.Kind = "sweep"
	}
	job.Request, _ = json.Marshal(r) // it came from JSON
	document, _ := settings.YAML()
	return answer(s.enqueue(r.Name, func() (queue.Job, error) { return s.queue.Add(job, document) }))
}

// enqueue has add queue a job, if its run's name is free and the queue has room.
func (s *service) enqueue(name string, add func() (queue.Job, error)) (job queue.Job, err error) {
	s.names.Lock()
	defer s.names.Unlock()
	if waiting, err := s.queue.Count(queue.Queued); err != nil {
		return job, err
	} else if waiting >= mostQueued {
		return job, refuse(http.StatusTooManyRequests, "%d jobs are waiting, which is the limit", waiting)
	} else if err := s.checkFree(name); err != nil {
		return job, err
	}
	defer s.wake()
	return add()
}

// check refuses a request that is wrong, or that would reach outside the service's folder.
func (s *service) check(r JobRequest) (settings config.Settings, err error) {
	if err := checkName(r.Name); err != nil {
		return settings, err
	} else if _, err := s.locate(r); err != nil {
		return settings, err
	}
	files := slices.Clone(r.Config)
	for i, name := range files {
		if slices.Contains(config.Presets(), name) {
			continue
		} else if files[i], err = s.dataPath(name); err != nil {
			return settings, fmt.Errorf("config: %s is not a preset (did you mean %s?), and %w", name, fault.Nearest(name, config.Presets()), err)
		} else if info, err := os.Stat(files[i]); err != nil || info.Size() > mostBody {
			return settings, fault.Inputf("config: %s is larger than any file of settings", name)
		}
	}
	if settings, err = config.Read(files, "set", r.Set); err != nil {
		return settings, err
	}
	for _, key := range slices.Sorted(maps.Keys(settings.Differences(settings.Portable()))) {
		if !slices.Contains(jobsOwn, key) || key == "device" && strings.Contains(settings.Device, ":") {
			return settings, fault.Inputf("%s is for the service's operator to set, and not for a job", key)
		}
	}
	if !filepath.IsLocal(settings.Pretrained) {
		return settings, fault.Inputf("pretrained must name a model within the service's %s folder", modelsFolder)
	} else if r.Sweep != nil {
		if _, err := new(*r.Sweep).Check(settings); err != nil {
			return settings, err
		}
	}
	return settings, settings.Check()
}
