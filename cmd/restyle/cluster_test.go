package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"restyle/pkg/sweep"
)

// cluster is a real scheduler on loopback, and a folder that its jobs share.
type cluster struct {
	*testing.T
	folder string
	flags  []string
	live   func() int // jobs
}

func newCluster(t *testing.T, programs ...string) *cluster {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not on the PATH", program)
		}
	}
	c := &cluster{T: t, folder: filepath.Join(t.TempDir(), "100% $(shared)"), flags: []string{"--set=cluster.cpus=1", "--set=cluster.poll=200ms"}}
	writeCorpus(t, c.path("corpus"), "plain", "loud")
	return c
}

func (c *cluster) path(names ...string) string {
	return filepath.Join(c.folder, filepath.Join(names...))
}

func (c *cluster) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (c *cluster) daemon(program string, arguments ...string) {
	var log bytes.Buffer
	command := exec.Command(program, arguments...)
	command.Stdout, command.Stderr, command.WaitDelay = &log, &log, time.Second
	if err := command.Start(); err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() {
		_ = command.Process.Kill()
		if _ = command.Wait(); c.Failed() {
			c.Logf("%s: %s", program, log.Bytes()[max(0, log.Len()-1500):])
		}
	})
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			c.Fatal("timed out until", what)
		}
	}
}

// train is MAST at toy size, with a few seconds in each agent.
func (c *cluster) train(name string, more ...string) *exec.Cmd {
	return exec.Command("restyle", append([]string{"train", "--data", c.path("corpus"), "-o", c.path(name), "-c", "mast", "-c", "smoke", "--device=cpu",
		"--threads=1", "--set=data.dev_share=0.3", "--set=train.max_steps=150", "--set=train.validate_every=50", "--set=train.save_every=50ms"}, more...)...)
}

// inTraining waits for the process of an agent that has saved a checkpoint.
func (c *cluster) inTraining(name string) (pid int) {
	c.eventually("an agent trains", func() bool {
		stages, _ := os.ReadDir(c.path(name, "stages"))
		processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, stage := range stages {
			id, partial := strings.CutSuffix(stage.Name(), ".partial")
			if _, err := os.Stat(c.path(name, "stages", stage.Name(), "checkpoint.safetensors")); err != nil || !partial || !strings.HasPrefix(id, "agent") {
				continue
			}
			for _, process := range processes {
				if line, _ := os.ReadFile(process); bytes.Contains(line, []byte(c.path(name, "stages", ".jobs", id))) {
					pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(process)))
				}
			}
		}
		return pid != 0
	})
	return pid
}

// background starts a command whose log can be read once it has ended.
func (c *cluster) background(command *exec.Cmd) (*exec.Cmd, *bytes.Buffer) {
	log := new(bytes.Buffer)
	if command.Stderr = log; command.Start() != nil {
		c.Fatal("cannot start restyle")
	}
	c.Cleanup(func() { _ = command.Process.Kill() })
	return command, log
}

// survives cancels a run, then kills its submitter, then has disturb stop a job. It must end as a local one does.
func (c *cluster) survives(disturb func(pid int)) {
	cancelled, _ := c.background(c.train("run", c.flags...))
	c.inTraining("run")
	_ = cancelled.Process.Signal(syscall.SIGINT)
	if _ = cancelled.Wait(); cancelled.ProcessState.ExitCode() != 130 {
		c.Fatalf("cancelling gave %v", cancelled.ProcessState)
	}
	c.eventually("the jobs are cancelled", func() bool { return c.live() == 0 })

	killed, _ := c.background(c.train("run", c.flags...))
	pid := c.inTraining("run")
	_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it outlives its submitter
	_ = killed.Process.Kill()
	_ = killed.Wait()

	last, log := c.background(c.train("run", c.flags...))
	time.Sleep(2 * time.Second)
	disturb(pid)
	if err := last.Wait(); err != nil || !strings.Contains(log.String(), `picked up {"stage": "agent`) || !strings.Contains(log.String(), "going on from the checkpoint") {
		c.Fatalf("%v\n%s", err, log)
	}
	mustFinish(c.T, c.train("local"))
	c.sameWeights("run", "local")
}

func (c *cluster) sameWeights(run, local string) {
	weights := func(name string) []byte { // the folder's name is no pattern
		c.Chdir(c.path(name))
		return weightsOf(c.T, ".")
	}
	if got := weights(run); len(got) == 0 || !bytes.Equal(got, weights(local)) {
		c.Errorf("%s has other weights than %s", run, local)
	}
}

func (c *cluster) showsAFailedStage() {
	command := c.train("failing", append(c.flags, "--set=train.optimizer=sgd", "--set=train.learning_rate=100", "--set=train.clip=0", "--set=train.weight_decay=10")...)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 || !regexp.MustCompile(`(?s)its log ends:.*info training.*restyle: agent.*stopped being finite`).Match(output) {
		c.Errorf("got %v and %s", command.ProcessState, output)
	}
	c.eventually("the other jobs are cancelled", func() bool { return c.live() == 0 })
}

func (c *cluster) sweepsAsALocalOneDoes() {
	writeFiles(c.T, c.folder, map[string]string{"sweep.yaml": "data: corpus\nconfig: smoke\nset: {data.dev_share: 0.3}\nspace:\n  mat.controller.width: [4, 8]\n"})
	var scores [2][]float64
	for i, flags := range [][]string{c.flags, nil} {
		folder := c.path(fmt.Sprint("sweep", i))
		mustFinish(c.T, exec.Command("restyle", append([]string{"sweep", "-c", c.path("sweep.yaml"), "-o", folder, "--device=cpu", "--threads=1"}, flags...)...))
		state, err := sweep.Open(folder)
		if err != nil {
			c.Fatal(err)
		}
		for _, trial := range state.Trials {
			scores[i] = append(scores[i], trial.Scores...)
		}
	}
	if len(scores[0]) != 2 || !slices.Equal(scores[0], scores[1]) {
		c.Errorf("the cluster's trials scored %v, and local ones %v", scores[0], scores[1])
	}
	c.sameWeights(filepath.Join("sweep0", sweep.RunFolder(2, 1)), filepath.Join("sweep1", sweep.RunFolder(2, 1)))
}

func (c *cluster) servesAJob() {
	s := &served{T: c.T, folder: c.path("service"), flags: c.flags}
	s.start()
	defer s.stop(syscall.SIGTERM)
	s.restyle("jobs", "upload", examplePairs)
	id := s.restyle("jobs", "submit", "--name=remote", "--data=pairs.csv", "-c", "smoke")
	if log := s.restyle("jobs", "logs", "--follow", id); !strings.Contains(log, `submitted {"stage": "base"`) {
		c.Errorf("the job's log is %s", log)
	}
	s.expect(200, `"texts"`, "POST /v1/transfer", object{"run": "remote", "to": "plain", "texts": []string{"The tenant shall pay."}})
}
