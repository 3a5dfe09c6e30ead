package executor

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"restyle/pkg/config"
)

// Slurm is a Scheduler, through sbatch, squeue and scancel. It needs no accounting database.
type Slurm struct {
	config.Slurm
	Resources config.Cluster
	Program   string // restyle's path on the nodes
}

// script takes its command as arguments, so that no shell reads a path. With exec, signals reach restyle itself.
const script = "#!/bin/sh\nexec \"$@\"\n"

// Chains implements Scheduler.
func (Slurm) Chains() bool { return true }

// HasGPUs reports whether any node of the partition has one.
func (s Slurm) HasGPUs(ctx context.Context) (bool, error) {
	resources, err := call(ctx, nil, "sinfo", append(s.partition(), "--noheader", "--format=%G")...)
	return strings.Contains(resources, "gpu"), err
}

func (s Slurm) partition() []string {
	if s.Partition == "" {
		return nil
	}
	return []string{"--partition=" + s.Partition}
}

// Submit implements Scheduler.
func (s Slurm) Submit(ctx context.Context, job Job) (string, error) {
	options := append(s.partition(), "--parsable", "--job-name="+job.Name, "--nodes=1", "--ntasks=1", fmt.Sprint("--cpus-per-task=", s.Resources.CPUs),
		"--requeue", "--open-mode=append", "--output="+strings.ReplaceAll(job.LogFile, "%", "%%"))
	if job.GPU {
		options = append(options, "--gres="+s.GRES)
	}
	if s.Resources.MemoryMB > 0 {
		options = append(options, fmt.Sprintf("--mem=%dM", s.Resources.MemoryMB))
	}
	if s.Resources.Time > 0 { // at the limit Slurm sends SIGTERM, and leaves KillWait seconds to save
		options = append(options, fmt.Sprint("--time=", int(math.Ceil(s.Resources.Time.Minutes()))))
	}
	if after := slices.Compact(slices.Sorted(slices.Values(job.After))); after != nil {
		options = append(options, "--dependency=afterok:"+strings.Join(after, ":"), "--kill-on-invalid-dep=yes")
	}
	answer, err := call(ctx, []byte(script), "sbatch", slices.Concat(options, strings.Fields(s.Options), []string{"/dev/stdin", s.Program}, job.Arguments)...)
	id, _, _ := strings.Cut(lastLines(answer, 1), ";") // a cluster's name may follow
	return id, err
}

// Live implements Scheduler.
func (Slurm) Live(ctx context.Context) (map[string]Status, error) {
	const states = "PENDING,CONFIGURING,RUNNING,COMPLETING,SUSPENDED,STOPPED,REQUEUED,REQUEUE_HOLD,RESIZING,SIGNALING,STAGE_OUT"
	table, err := call(ctx, nil, "squeue", "--me", "--all", "--noheader", "--states="+states, "--format=%i|%j|%r")
	live := map[string]Status{}
	for line := range strings.Lines(table) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 3); len(fields) == 3 && strings.HasPrefix(fields[1], namePrefix) {
			status := Status{ID: fields[0], Waiting: fields[2]}
			if slices.Contains([]string{"None", "Dependency", "Priority", "Resources", "Prolog"}, status.Waiting) { // the usual
				status.Waiting = ""
			}
			live[fields[1]] = status
		}
	}
	return live, err
}

// Cancel implements Scheduler.
func (Slurm) Cancel(ctx context.Context, ids []string) error {
	_, err := call(ctx, nil, "scancel", ids...)
	return err
}

// Log implements Scheduler.
func (Slurm) Log(_ context.Context, job Job, _ string) string {
	log, err := os.ReadFile(job.LogFile)
	if err != nil {
		return fmt.Sprintf("it wrote none (%v): the nodes must see the run's folder at the same path", err)
	}
	return string(log)
}
