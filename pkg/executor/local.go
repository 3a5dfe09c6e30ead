package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"restyle/pkg/run"
)

// ErrOutOfMemory marks a failure that a stage may avoid with a device to itself.
var ErrOutOfMemory = errors.New("the device is out of memory")

// stagesPerGPU is how many small stages share one by default. Each waits on launches, and needs a core to make them.
const stagesPerGPU = 4

// Local runs stages in this process, side by side on the CPU or on every GPU.
type Local struct {
	GPUs     []string // none for the CPU
	Threads  int      // for all the stages together
	Parallel int      // stages at once on each device; 0 for as many as suit it
	Do       func(ctx context.Context, stage run.Stage, device string, threads int) error
}

// device is what is free of one.
type device struct {
	name           string
	slots, threads int
}

// claim is a stage's share of a device.
type claim struct {
	Stage
	device         *device
	slots, threads int
	err            error
}

// devices gives them all free.
func (l Local) devices() (all []*device) {
	if len(l.GPUs) == 0 {
		slots := cmp.Or(l.Parallel, l.Threads)
		return []*device{{"cpu", slots, max(l.Threads, slots)}}
	}
	slots := cmp.Or(l.Parallel, min(stagesPerGPU, max(1, l.Threads/len(l.GPUs))))
	for _, name := range l.GPUs {
		all = append(all, &device{name, slots, max(l.Threads/len(l.GPUs), slots)})
	}
	return all
}

// need divides a CPU's threads among a stage's peers, more to each of a last, smaller round. It depends on the plan and
// not on timing, because the number of threads changes the last bits of a sum.
func (l Local) need(stage Stage, whole device, alone bool) (slots, threads int) {
	switch {
	case len(l.GPUs) == 0:
		round := stage.Index / whole.slots * whole.slots
		return 1, whole.threads / min(whole.slots, stage.Peers-round)
	case alone || stage.Size == Large && l.Parallel == 0:
		return whole.slots, whole.threads / whole.slots
	}
	return 1, whole.threads / whole.slots
}

// Run starts each stage as soon as its inputs are there, on the device with most room. One that runs out of memory on
// a GPU that it shared goes on with a whole one.
func (l Local) Run(ctx context.Context, stages []Stage, finished func(run.Stage) error) (failure error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	devices, left, waiting, alone := l.devices(), setOf(stages), slices.Clone(stages), map[string]bool{}
	whole, ended, running := *devices[0], make(chan claim), 0
	for {
		waiting = slices.DeleteFunc(waiting, func(stage Stage) bool {
			c := claim{Stage: stage, device: slices.MaxFunc(devices, func(a, b *device) int { return a.slots - b.slots })}
			c.slots, c.threads = l.need(stage, whole, alone[stage.ID])
			if failure != nil || c.slots > c.device.slots || c.threads > c.device.threads || left.awaitedBy(stage) != nil {
				return false
			}
			running, c.device.slots, c.device.threads = running+1, c.device.slots-c.slots, c.device.threads-c.threads
			go func() {
				c.err = l.Do(ctx, stage.Stage, c.device.name, c.threads)
				ended <- c
			}()
			return true
		})
		if running == 0 {
			return failure
		}
		c := <-ended
		running, c.device.slots, c.device.threads = running-1, c.device.slots+c.slots, c.device.threads+c.threads
		if c.err == nil {
			delete(left, c.ID)
			c.err = finished(c.Stage.Stage)
		}
		if errors.Is(c.err, ErrOutOfMemory) && len(l.GPUs) > 0 && c.slots < whole.slots {
			alone[c.ID], waiting = true, slices.Insert(waiting, 0, c.Stage)
		} else if c.err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", c.Name, c.err)
			stop(failure)
		}
	}
}
