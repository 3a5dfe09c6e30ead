package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"restyle/pkg/run"
)

func independent(count int, size Size) (stages []Stage) {
	for i := range count {
		stages = append(stages, Stage{ID: fmt.Sprint(i), Name: fmt.Sprint("stage ", i), Index: i, Peers: count, Size: size})
	}
	return stages
}

// minutes runs stages of a minute each on two GPUs, where more than fit run out of memory.
func minutes(t *testing.T, stages []Stage, fit int) (took float64, most map[string]int) {
	synctest.Test(t, func(t *testing.T) {
		var turn sync.Mutex
		now, finished, began := map[string]int{}, 0, time.Now()
		most = map[string]int{}
		change := func(device string, by int) int {
			turn.Lock()
			defer turn.Unlock()
			now[device] += by
			most[device] = max(most[device], now[device])
			return now[device]
		}
		local := Local{GPUs: []string{"cuda:0", "cuda:1"}, Threads: 16, Do: func(_ context.Context, _ run.Stage, device string, _ int) error {
			defer change(device, -1)
			if change(device, 1) > fit {
				return ErrOutOfMemory
			}
			time.Sleep(time.Minute)
			return nil
		}}
		if err := local.Run(t.Context(), stages, func(run.Stage) error { finished++; return nil }); err != nil || finished != len(stages) {
			t.Errorf("got %v with %d finished", err, finished)
		}
		took = time.Since(began).Minutes()
	})
	return took, most
}

func TestStagesSpreadOverGPUs(t *testing.T) {
	chain := independent(3, Small)
	chain[1].Inputs, chain[2].Inputs = []run.Input{{Stage: "0"}}, []run.Input{{Stage: "1"}, {Stage: "finished earlier"}}
	for name, c := range map[string]struct {
		stages        []Stage
		minutes       float64
		first, second int
	}{
		"few": {independent(2, Small), 1, 1, 1}, "many": {independent(16, Small), 2, 4, 4}, "large": {independent(4, Large), 2, 1, 1}, "a chain": {chain, 3, 1, 0},
	} {
		took, most := minutes(t, c.stages, 4)
		want := map[string]int{"cuda:0": c.first, "cuda:1": c.second}
		if maps.DeleteFunc(want, func(_ string, count int) bool { return count == 0 }); took != c.minutes || !maps.Equal(most, want) {
			t.Errorf("%s took %v minutes with at most %v at once", name, took, most)
		}
	}
}

func TestStagesThatDoNotFitTogetherTakeTurns(t *testing.T) {
	if took, _ := minutes(t, independent(6, Small), 1); took != 3 {
		t.Errorf("six stages, one to a GPU, took %v minutes", took)
	}
}

func TestAFailureStopsTheOthers(t *testing.T) {
	local := Local{Threads: 2, Do: func(ctx context.Context, stage run.Stage, _ string, _ int) error {
		if stage.ID == "1" {
			return ErrOutOfMemory
		}
		<-ctx.Done()
		return ctx.Err()
	}}
	if err := local.Run(t.Context(), independent(5, Small), nil); !errors.Is(err, ErrOutOfMemory) || err.Error() != "stage 1: the device is out of memory" {
		t.Errorf("got %v", err)
	}
}
