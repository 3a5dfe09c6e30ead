package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const slurmConf = `ClusterName=test
SlurmctldHost=%[1]s(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
SlurmUser=%[4]s
SlurmdUser=%[4]s
StateSaveLocation=%[5]s
SlurmdSpoolDir=%[5]s
SlurmctldPidFile=%[5]s/controller.pid
SlurmdPidFile=%[5]s/node.pid
AuthInfo=socket=%[5]s/munge,cred_expire=5
KillWait=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node NodeHostname=%[1]s NodeAddr=127.0.0.1 CPUs=3 RealMemory=8000
PartitionName=usual Nodes=node Default=YES PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
`

func startSlurm(t *testing.T) *cluster {
	c, state := newCluster(t, "munged", "slurmctld", "slurmd", "sbatch"), t.TempDir()
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	me, _ := user.Current()
	writeFiles(t, state, map[string]string{"key": strings.Repeat("for tests ", 8), "slurm.conf": fmt.Sprintf(slurmConf, host, c.freePort(), c.freePort(), me.Username, state)})
	in := func(name string) string { return filepath.Join(state, name) }
	t.Setenv("SLURM_CONF", in("slurm.conf"))
	c.daemon("munged", "--foreground", "--force", "--key-file="+in("key"), "--socket="+in("munge"), "--pid-file="+in("munge.pid"), "--seed-file="+in("seed"))
	c.eventually("munge listens", func() bool { return exec.Command("munge", "--no-input", "--socket="+in("munge")).Run() == nil })
	c.daemon("slurmctld", "-D")
	c.daemon("slurmd", "-D", "-N", "node")
	c.eventually("the node is idle", func() bool {
		state, _ := exec.Command("sinfo", "--noheader", "--format=%T").Output()
		return string(state) == "idle\n"
	})
	t.Cleanup(func() { _ = exec.Command("scancel", "--me").Run() })
	c.flags = append(c.flags, "--set=executor=slurm", "--set=cluster.memory_mb=1000", "--set=cluster.time=1h")
	c.live = func() int { return strings.Count(mustFinish(t, exec.Command("squeue", "--noheader")), "\n") }
	return c
}

func TestSlurm(t *testing.T) {
	c := startSlurm(t)
	c.survives(func(pid int) {
		if queue := mustFinish(t, exec.Command("squeue", "--format=%j %c %m %l %E")); !regexp.MustCompile(`restyle-neighbours\S+ 1 1000M 1:00:00 afterok`).MatchString(queue) {
			t.Errorf("the queue is %s", queue)
		}
		_ = syscall.Kill(pid, syscall.SIGKILL)
		_ = syscall.Kill(c.inTraining("run"), syscall.SIGSTOP) // until Slurm wakes it to end it
		mustFinish(t, exec.Command("sbatch", "--partition=urgent", "--cpus-per-task=3", "--output=/dev/null", "--wrap=true"))
		c.eventually("a job is pre-empted", func() bool {
			return strings.Contains(mustFinish(t, exec.Command("scontrol", "show", "job")), "Restarts=1")
		})
	})
	c.showsAFailedStage()
	c.sweepsAsALocalOneDoes()
	c.servesAJob()

	refused := c.train("elsewhere", append(c.flags, "--set=slurm.partition=absent")...)
	if output, err := refused.CombinedOutput(); err == nil || !strings.Contains(string(output), "Invalid partition") {
		t.Errorf("got %v and %s", err, output)
	}
}
