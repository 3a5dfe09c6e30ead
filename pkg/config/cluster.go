package config

import "time"

// ExecutorKeys names the keys and sections that say where stages run.
var ExecutorKeys = []string{"executor", "cluster", "slurm", "kubernetes"}

// OnCluster holds when stages run as a scheduler's jobs, so that this machine's devices do not matter to them.
func (s Settings) OnCluster() bool { return s.Executor != "local" }

// Cluster is what each stage's job asks for, and how the jobs are watched.
type Cluster struct {
	CPUs     int           `key:"cpus" min:"1" max:"1024"`
	MemoryMB int           `key:"memory_mb" min:"0" max:"1e8" auto:"0"`
	Time     time.Duration `key:"time" min:"0"`
	Jobs     int           `key:"jobs" min:"1" max:"10000"`
	Poll     time.Duration `key:"poll" min:"0"`
}

// Slurm is what sbatch is told besides.
type Slurm struct {
	Partition string `key:"partition"`
	GRES      string `key:"gres"`
	Options   string `key:"options"`
}

// Kubernetes is where Jobs run, and with what.
type Kubernetes struct {
	Image      string   `key:"image"`
	Volume     string   `key:"volume"`
	Mount      string   `key:"mount"`
	Namespace  string   `key:"namespace"`
	GPU        string   `key:"gpu"`
	Nodes      []string `key:"nodes"`
	PullSecret string   `key:"pull_secret"`
}
