package restyle_test

import (
	"io"
	"slices"
	"sync"
	"testing"

	"restyle/pkg/agent"
	"restyle/pkg/config"
	"restyle/pkg/restyle"
	"restyle/pkg/text"
)

func openSmokeRun(t *testing.T) *restyle.Run {
	folder := t.TempDir()
	must(restyle.Train(t.Context(), restyle.Training{Data: []string{examplePairs}, Folder: folder, Settings: must(config.Load([]string{"smoke"}, []string{"threads=1"}))}))
	run := must(restyle.Open(folder, "threads=1"))
	t.Cleanup(run.Close)
	return run
}

func TestConcurrentCallersKeepTheirOwnOptions(t *testing.T) {
	run, texts := openSmokeRun(t), []string{"The vendor shall notify Ito.", "", "The lessor shall vacate the premises."}
	call := func(caller int) []string {
		options := run.Options()
		options.Sample, options.Seed = true, uint64(caller)
		return agent.Best(must(run.Rewrite(t.Context(), "", "plain", texts, options)))
	}
	results := make([][]string, 8)
	var group sync.WaitGroup
	for caller := range results {
		group.Go(func() { results[caller] = call(caller) })
	}
	group.Wait()
	for caller, got := range results {
		if want := call(caller); !slices.Equal(got, want) {
			t.Errorf("caller %d got %q among others, and %q alone", caller, got, want)
		}
	}
	if len(slices.CompactFunc(results, slices.Equal)) == 1 {
		t.Error("every seed gave the same samples")
	}
}

func TestStreamAnswersEachLineBeforeTheNextIsSent(t *testing.T) {
	run := openSmokeRun(t)
	reader, writer := io.Pipe()
	answered := 0
	send := func() { _, _ = io.WriteString(writer, "The vendor shall notify Ito.\n") }
	go send()
	err := run.Stream(t.Context(), "", "plain", text.Lines(reader, "pipe"), run.Options(), func(rewrites [][]agent.Rewrite) error {
		if answered += len(rewrites); answered == 3 {
			return writer.Close()
		}
		send()
		return nil
	})
	if err != nil || answered != 3 {
		t.Errorf("%d answers, and %v", answered, err)
	}
}
