package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"restyle/pkg/fault"
	"restyle/pkg/run"
)

// Scheduler is a cluster's own. It is asked only which jobs live: the store says which stages have finished.
type Scheduler interface {
	// Chains reports whether it can hold a job until others have succeeded.
	Chains() bool
	// Submit returns the job's ID.
	Submit(ctx context.Context, job Job) (string, error)
	// Live lists restyle's jobs that wait or run, by name.
	Live(ctx context.Context) (map[string]Status, error)
	Cancel(ctx context.Context, ids []string) error
	// Log is what a job that has ended printed last.
	Log(ctx context.Context, job Job, id string) string
}

// Job is a command that runs one stage.
type Job struct {
	Name      string   // the same whoever submits the stage
	Arguments []string // of restyle
	GPU       bool
	After     []string // IDs
	LogFile   string   // for a scheduler that keeps no logs
}

// Status is that of a job that lives.
type Status struct {
	ID      string
	Waiting string // why, if the scheduler says
}

const namePrefix = "restyle-"

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// jobName leaves room for a suffix within the 63 characters of a Kubernetes label.
func jobName(store run.Store, stage run.Stage) string {
	readable := notInNames.ReplaceAllString(strings.ToLower(stage.Name), "-")
	return namePrefix + strings.Trim(readable[:min(len(readable), 30)], "-") + "-" + run.Digest([]any{store, stage.ID})[:16]
}

// call runs a scheduler's program, and returns what it printed. A signal does not cut it short, or a job could be
// submitted unseen.
func call(ctx context.Context, input []byte, program string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stdin, command.SysProcAttr = bytes.NewReader(input), &syscall.SysProcAttr{Setpgid: true}
	output, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fault.Inputf("the executor needs %s, which is not on the PATH", program)
	} else if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return "", fmt.Errorf("%s failed (%w): %s", program, err, lastLines(string(exit.Stderr), 3))
	}
	return strings.TrimSpace(string(output)), err
}

func lastLines(text string, most int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
