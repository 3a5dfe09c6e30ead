// Package child runs restyle in a process of its own, so that a crash harms nothing else.
package child

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"restyle/pkg/hub"
)

// LogFile holds what a child printed, in its folder.
const LogFile = "log.txt"

// EventsPath is where a child can write lines for Command.Line.
const EventsPath = "/dev/fd/3"

// patience is how long a child has to save its checkpoints.
const patience = time.Minute

const niceness = 10

// Command is work for a child.
type Command struct {
	Program   string
	Arguments []string
	Variables []string     // added to this process's, which it gets less any RESTYLE_ setting
	Folder    string       // for its log and its lock
	Yields    bool         // gives way to this process on the CPU
	Line      func([]byte) // may be nil
}

// Failure is a child's.
type Failure struct {
	Killed  bool // by a signal, so that it may well succeed next time
	Message string
}

func (f *Failure) Error() string { return f.Message }

// WasKilled holds for a Failure that is Killed.
func WasKilled(err error) bool {
	failure, failed := errors.AsType[*Failure](err)
	return failed && failure.Killed
}

// Run waits until no earlier child of the folder lives, even one whose parent was killed. When ctx ends or this process
// dies, the child is told to save and stop.
func (c Command) Run(ctx context.Context) error {
	if err := os.MkdirAll(c.Folder, 0o777); err != nil {
		return err
	}
	log, err := lockLog(ctx, c.Folder)
	if err != nil {
		return err
	}
	defer log.Close()
	ended := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: Pdeathsig follows the thread, and the child inherits its priority
		if c.Yields {
			_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), niceness) // it may be lower already
		}
		ended <- c.run(ctx, log)
	}()
	err = <-ended
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return failureOf(exit, log)
	}
	return err
}

// lockLog waits for the lock of a folder's log. It belongs to the open file, which a child shares as its output.
func lockLog(ctx context.Context, folder string) (*os.File, error) {
	log, err := os.OpenFile(filepath.Join(folder, LogFile), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	for ; ; time.Sleep(50 * time.Millisecond) {
		if err = unix.Flock(int(log.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return log, nil
		} else if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			return nil, errors.Join(cmp.Or(context.Cause(ctx), err), log.Close())
		}
	}
}

// Await waits until no child of a folder lives.
func Await(ctx context.Context, folder string) error {
	log, err := lockLog(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return log.Close()
}

func (c Command) run(ctx context.Context, log *os.File) error {
	lines, events, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lines.Close()
	command := exec.CommandContext(ctx, c.Program, c.Arguments...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "RESTYLE_") || strings.HasPrefix(variable, hub.ShelfVariable+"=") {
			command.Env = append(command.Env, variable)
		}
	}
	command.Env, command.Stdout, command.Stderr, command.ExtraFiles = append(command.Env, c.Variables...), log, log, []*os.File{events}
	// In a group of its own, it hears of a Ctrl-C once, from its parent. A second signal would cut its saving short.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM, Setpgid: true}
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, patience
	if err := errors.Join(command.Start(), events.Close()); err != nil {
		return err
	}
	read := make(chan struct{})
	go func() {
		defer close(read)
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			if c.Line != nil {
				c.Line(scanner.Bytes())
			}
		}
		_, _ = io.Copy(io.Discard, lines)
	}()
	err = command.Wait()
	<-read
	return err
}

// failureOf takes the message with which restyle ends, if the log has one.
func failureOf(exit *exec.ExitError, log *os.File) *Failure {
	const signalled, prefix = 128, "\nrestyle: "
	f := &Failure{Killed: exit.ExitCode() < 0 || exit.ExitCode() > signalled, Message: fmt.Sprint("it ended with ", exit)}
	tail := make([]byte, 4096)
	size, _ := log.Seek(0, io.SeekEnd)
	count, _ := log.ReadAt(tail, max(0, size-int64(len(tail))))
	ending := append([]byte("\n"), bytes.TrimSpace(tail[:count])...)
	if message, found := bytes.CutPrefix(ending[bytes.LastIndexByte(ending, '\n'):], []byte(prefix)); found && !f.Killed {
		f.Message = string(message)
	}
	return f
}
