package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"restyle/pkg/client"
	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/service"
	"restyle/pkg/service/queue"
	"restyle/pkg/sweep"
)

func jobsCommand() *cobra.Command {
	group, add := clientGroup("jobs", "Submit and watch a service's jobs")
	var s submission
	flags := add("submit --name NAME --data PATH... [-c PRESET|FILE]... [--set KEY=VALUE]... [--sweep FILE]", "Queue a job, and print its id", cobra.NoArgs, s.submit).Flags()
	flags.StringVar(&s.Name, "name", "", "the `NAME` of the run to make")
	flags.StringArrayVar(&s.Data, "data", nil, "a `PATH` within the service's data folder; may be repeated")
	flags.StringArrayVar(&s.BaseData, "base-data", nil, "the same, for data that only the base learns from")
	flags.StringToStringVar(&s.Styles, "style", nil, "a style's prose within that folder, as `NAME=PATH`; may be repeated")
	flags.StringArrayVarP(&s.Config, "config", "c", nil, "a preset, or a settings `FILE` of this machine")
	flags.StringArrayVar(&s.assignments, "set", nil, "change one setting, as `KEY=VALUE`; may be repeated")
	flags.StringVar(&s.sweepFile, "sweep", "", "run the sweep in a `FILE` of this machine; --data replaces its data")
	flags.IntVar(&s.Priority, "priority", 0, "higher starts sooner")
	flags.BoolVarP(&s.follow, "follow", "f", false, "show the log until the job ends, and fail if it does")

	add("list", "List the latest jobs", cobra.NoArgs, func(r remote, _ []string) error {
		var list service.Jobs
		if err := r.call(http.MethodGet, nil, &list, "jobs"); err != nil {
			return err
		}
		return r.show(list, jobRows(list.Jobs...))
	})
	var follow, events bool
	flags = add("logs ID", "Print a job's log", cobra.ExactArgs(1), func(r remote, args []string) error { return printLog(r, args[0], os.Stdout, follow, events) }).Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "go on until the job ends, and fail if it does")
	flags.BoolVar(&events, "events", false, "print its events instead, as JSON Lines")
	for action, short := range map[string]string{"cancel": "Stop a job, keeping its checkpoints", "retry": "Have a failed or cancelled job go on"} {
		add(action+" ID", short, cobra.ExactArgs(1), func(r remote, args []string) error {
			var job queue.Job
			if err := r.call(http.MethodPost, nil, &job, "jobs", args[0], action); err != nil {
				return err
			}
			return r.show(job, jobRows(job))
		})
	}
	add("delete ID", "Delete a job that has ended, but not its run", cobra.ExactArgs(1), func(r remote, args []string) error {
		return r.call(http.MethodDelete, nil, nil, "jobs", args[0])
	})
	add("upload PATH [NAME]", "Copy a table or a corpus folder into the service's data folder", cobra.RangeArgs(1, 2), func(r remote, args []string) error {
		return r.Upload(r.ctx, client.Path("data", nameFor(args)), args[0])
	})
	return group
}

// nameFor is the second argument, or else the last name of the path that is the first.
func nameFor(args []string) string {
	if len(args) > 1 {
		return args[1]
	}
	path, _ := filepath.Abs(args[0]) // without one, the service says that the name will not do
	return filepath.Base(path)
}

type submission struct {
	service.JobRequest
	assignments []string
	sweepFile   string
	follow      bool
}

func (s *submission) submit(r remote, _ []string) error {
	if err := s.complete(); err != nil {
		return err
	}
	var job queue.Job
	if err := r.call(http.MethodPost, s.JobRequest, &job, "jobs"); err != nil {
		return err
	}
	if err := r.show(job, [][]string{{job.ID}}); err != nil || !s.follow {
		return err
	}
	return printLog(r, job.ID, os.Stderr, true, false)
}

// complete reads this machine's files, and sends what they set.
func (s *submission) complete() error {
	s.Set = map[string]any{}
	if s.sweepFile != "" {
		spec, err := sweep.Read(s.sweepFile)
		if err != nil {
			return err
		} else if s.Data == nil && s.Styles == nil {
			s.Data, s.BaseData, s.Styles = spec.Data, append(spec.BaseData, s.BaseData...), spec.Styles
		}
		s.Config, s.Set, s.Sweep = append(spec.From(filepath.Dir(s.sweepFile)).Config, s.Config...), config.Flatten(spec.Set, nil), &spec.Design
	}
	if s.Name == "" || s.Data == nil && s.Styles == nil {
		return fault.Inputf("a job needs --name, and --data or --style")
	}
	if slices.ContainsFunc(s.Config, func(name string) bool { return !slices.Contains(config.Presets(), name) }) {
		settings, err := config.Read(s.Config, s.sweepFile, s.Set)
		if s.Config, s.Set = nil, settings.Differences(config.Default()); err != nil {
			return err
		}
	}
	for _, assignment := range s.assignments {
		key, value, err := config.ParseAssignment(assignment)
		if err != nil {
			return err
		}
		s.Set[key] = value
	}
	return nil
}

func printLog(r remote, id string, to io.Writer, follow, events bool) error {
	file := map[bool]string{false: "logs", true: "events"}[events]
	log, err := r.Open(r.ctx, http.MethodGet, fmt.Sprint(client.Path("jobs", id, file), "?follow=", follow), nil)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := io.Copy(to, log); err != nil {
		return fmt.Errorf("the log of job %s broke off, though the job goes on: %w", id, err)
	} else if !follow {
		return nil
	}
	var job queue.Job
	if err := r.call(http.MethodGet, nil, &job, "jobs", id); err != nil || job.State == queue.Done {
		return err
	}
	return fmt.Errorf("job %s ended as %s: %s", id, job.State, cmp.Or(job.Error, "see restyle jobs retry"))
}

func jobRows(jobs ...queue.Job) [][]string {
	rows := [][]string{{"id", "name", "kind", "state", "priority", "device", "submitted", "error"}}
	for _, j := range jobs {
		rows = append(rows, []string{j.ID, j.Name, j.Kind, string(j.State), fmt.Sprint(j.Priority), cmp.Or(j.Device, "-"), j.Created.Local().Format(time.DateTime), j.Error})
	}
	return rows
}
