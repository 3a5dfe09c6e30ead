package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/executor"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// executor makes the one that the settings name, for a store.
func (env Environment) executor(ctx context.Context, store run.Store) (executor.Executor, error) {
	s := env.Settings
	if !s.OnCluster() {
		return env.local(store)
	}
	folder, err := filepath.Abs(string(store))
	if err != nil {
		return nil, err
	}
	cluster := executor.Cluster{Settings: s.Cluster, Store: run.Store(folder), GPU: s.Device != "cpu", Log: env.Log, Follow: env.follower(store)}
	cluster.Flags = append(s.Flags("log", "cuda_graphs", "train.save_every", "decode.drafts"), "--submitter="+env.Version)
	if s.Executor == "kubernetes" {
		kubernetes := executor.Kubernetes{Kubernetes: s.Kubernetes, Resources: s.Cluster}
		cluster.Scheduler = kubernetes
		return cluster, kubernetes.Check(cluster.Store)
	}
	slurm := executor.Slurm{Slurm: s.Slurm, Resources: s.Cluster, Program: cmp.Or(env.Program, "restyle")}
	if cluster.Scheduler = slurm; s.Device == "auto" {
		cluster.GPU, err = slurm.HasGPUs(ctx)
	}
	return cluster, err
}

func (env Environment) local(store run.Store) (executor.Executor, error) {
	choice, err := compute.Choose(env.Settings)
	local := executor.Local{Threads: choice.Threads, Parallel: env.Settings.Parallel}
	if choice.Device.IsCUDA() {
		local.Threads = compute.Cores(env.Settings)
		for _, device := range choice.Devices(env.Settings) {
			local.GPUs = append(local.GPUs, string(device))
		}
	}
	local.Do = func(ctx context.Context, stage run.Stage, device string, threads int) error {
		own := env
		own.Settings.Device, own.Settings.Threads = device, threads
		err := RunStage(ctx, store, stage, own)
		if failure, failed := errors.AsType[*libtorch.Error](err); failed && failure.Kind == libtorch.OutOfMemory {
			return fmt.Errorf("%w: %w", executor.ErrOutOfMemory, err)
		}
		return err
	}
	return local, err
}

// follower shows the events that stages in other processes write, as if they ran in this one.
func (env Environment) follower(store run.Store) func(run.Stage) int {
	shown := map[string]time.Time{}
	return func(stage run.Stage) (furthest int) {
		own := env
		own.Log = env.Log.With(zap.String("stage", stage.Name))
		events, _ := train.ReadEvents(store.Folder(stage.ID)) // it may have none yet, or be half way through one
		for _, event := range events {
			if furthest = max(furthest, event.Step); event.Time.After(shown[stage.ID]) {
				shown[stage.ID] = event.Time
				own.show(stage, event)
			}
		}
		return furthest
	}
}
