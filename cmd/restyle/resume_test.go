package main

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// training is a base, a reverse model, two agents on every route and their controllers, with dropout, validation and
// averaging, two stages at a time.
func training(folder string, more ...string) *exec.Cmd {
	return exec.Command("restyle", append([]string{
		"train", "--data", os.Getenv("CORPUS"), "-o", folder, "--device=cpu", "--threads=1", "--set=parallel=2", "--set=log.level=debug",
		"--set=data.dev_share=0.3", "--set=model.width=16", "--set=train.steps=200", "--set=train.patience=0", "--set=agents.fine_tune=0.25",
		"--set=semi.denoising=2", "--set=semi.round_trip=2",
	}, more...)...)
}

// startUntil starts a command, and returns once it has logged a text or has ended.
func startUntil(t *testing.T, command *exec.Cmd, text string) {
	t.Helper()
	log, err := command.StderrPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start restyle", err)
	}
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), text); {
		t.Log(lines.Text())
	}
}

func mustFinish(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestInterruptedRunsEndWithTheSameWeights(t *testing.T) {
	unbroken, corpus := t.TempDir(), t.TempDir()
	writeCorpus(t, corpus, "plain", "loud")
	t.Setenv("CORPUS", corpus)
	mustFinish(t, training(unbroken))
	want := weightsOf(t, unbroken)
	if bytes.Count(want, []byte("__metadata__")) != 8 {
		t.Fatal("the run should have six networks and two judges")
	}

	t.Run("kill -9", func(t *testing.T) {
		folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
		for _, moment := range []string{"training", "validated", "progress", "validated", "progress", "back-translating", `"agent `, "validated", "validated", `"controller `} {
			command := training(folder, "--set=train.save_every=5ms") // so that kills land inside saves too
			startUntil(t, command, moment)
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			_ = command.Process.Kill()
			_ = command.Wait()
		}
		mustFinish(t, training(folder))
		if !bytes.Equal(weightsOf(t, folder), want) {
			t.Error("the weights differ from an unbroken run's")
		}
	})

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			folder := t.TempDir()
			command := training(folder, "--set=train.save_every=1h")
			startUntil(t, command, "validated")
			_ = command.Process.Signal(syscall.SIGSTOP) // holds the run while others try it

			for want, other := range map[string]*exec.Cmd{"is in use": training(folder), "has not finished": exec.Command("restyle", "eval", folder)} {
				if output, _ := other.CombinedOutput(); other.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), want) {
					t.Errorf("got %v and %s, want status 2 and %q", other.ProcessState, output, want)
				}
			}
			_ = command.Process.Signal(signal)
			_ = command.Process.Signal(syscall.SIGCONT)
			if _ = command.Wait(); command.ProcessState.ExitCode() != 128+int(signal) {
				t.Errorf("got %v", command.ProcessState)
			}

			moved := filepath.Join(t.TempDir(), "moved")
			if err := os.Rename(folder, moved); err != nil {
				t.Fatal(err)
			}
			if output := mustFinish(t, training(moved)); !strings.Contains(output, "going on from the checkpoint") || !bytes.Equal(weightsOf(t, moved), want) {
				t.Errorf("the run did not go on to the same weights:\n%s", output)
			}
		})
	}
}

func TestARunIsUsableWhileAnAddIsUnfinished(t *testing.T) {
	folder, more := t.TempDir(), t.TempDir()
	writeCorpus(t, more, "pirate")
	t.Setenv("RESTYLE_THREADS", "1")
	mustFinish(t, exec.Command("restyle", "train", "--data", examplePairs, "-c", "smoke", "-o", folder))
	add := func() *exec.Cmd {
		return exec.Command("restyle", "add", folder, "--data", more, "--set=train.max_steps=100")
	}
	killed := add()
	startUntil(t, killed, "info training")
	_ = killed.Process.Kill()
	_ = killed.Wait()

	mustFinish(t, exec.Command("restyle", "transfer", folder, "--to", "plain"))
	if output, _ := exec.Command("restyle", "transfer", folder, "--to", "pirate").CombinedOutput(); !strings.Contains(string(output), "has not finished adding") {
		t.Errorf("the unfinished task gave %s", output)
	}
	mustFinish(t, add())
	mustFinish(t, exec.Command("restyle", "transfer", folder, "--to", "pirate"))
}

func TestKilledRunsWithoutPairsEndWithTheSameWeights(t *testing.T) {
	halves := t.TempDir()
	writeHalves(t, halves, map[string]int{"legal": 0, "plain": 1})
	for _, preset := range []string{"default", "st2-vae"} {
		training := func(folder string) *exec.Cmd {
			return exec.Command("restyle", "train", "--data", halves, "-o", folder, "-c", preset, "-c", "smoke", "--device=cpu", "--threads=1",
				"--set=base.method=maml", "--set=meta.steps=12", "--set=train.save_every=1ms")
		}
		unbroken, broken := t.TempDir(), t.TempDir()
		mustFinish(t, training(unbroken))
		for _, moment := range []string{`"meta"`, `training {"stage": "round 0`, `"round 1`} {
			command := training(broken)
			startUntil(t, command, moment)
			time.Sleep(40 * time.Millisecond)
			_ = command.Process.Kill()
			_ = command.Wait()
		}
		if mustFinish(t, training(broken)); !bytes.Equal(weightsOf(t, broken), weightsOf(t, unbroken)) {
			t.Errorf("%s ends with other weights than an unbroken run's", preset)
		}
	}
}
