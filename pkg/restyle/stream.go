package restyle

import (
	"context"
	"iter"
	"strings"

	"restyle/pkg/agent"
	"restyle/pkg/document"
)

// A stream holds at most this much at once: enough to sort into batches of like length.
const streamLines, streamBytes = 2048, 1 << 20

type arrival struct {
	document.Block
	err error
}

// Stream rewrites lines as they arrive, and hands emit their rewrites in order. It never waits for more lines
// to fill a batch, so it suits a conversation over a pipe as well as a large file. If lines yields an error,
// the lines before it are still emitted. With Options.Wrapped, each rewrite is of a paragraph.
func (r *Run) Stream(ctx context.Context, from, to string, lines iter.Seq2[string, error], options agent.Options, emit func([][]agent.Rewrite) error) error {
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	options.KeepLines = true
	arrivals := make(chan arrival, streamLines)
	go func() {
		defer close(arrivals)
		for block, err := range (&document.Splitter{Wrapped: options.Wrapped}).Stream(lines) {
			select {
			case arrivals <- arrival{block, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	// Refuses a wrong style and loads the model, without waiting for input.
	if _, err := r.Rewrite(ctx, from, to, nil, options); err != nil {
		return err
	}
	for {
		batch, readErr := takeArrived(ctx, arrivals)
		if len(batch) == 0 {
			return readErr
		}
		rewrites, err := r.rewriteBlocks(ctx, from, to, batch, options)
		if err == nil {
			err = emit(rewrites)
		}
		if err != nil {
			return err
		} else if readErr != nil {
			return readErr
		}
	}
}

func (r *Run) rewriteBlocks(ctx context.Context, from, to string, blocks []document.Block, options agent.Options) ([][]agent.Rewrite, error) {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		if !block.Fixed {
			texts[i] = strings.Join(block.Lines, "\n")
		}
	}
	rewrites, err := r.Rewrite(ctx, from, to, texts, options)
	for i, block := range blocks {
		if block.Fixed && err == nil {
			rewrites[i][0].Text = block.Lines[0]
		}
	}
	return rewrites, err
}

// takeArrived waits for one line, and takes with it those that are already there.
func takeArrived(ctx context.Context, arrivals <-chan arrival) (batch []document.Block, err error) {
	for size := 0; len(batch) == 0 || len(arrivals) > 0 && len(batch) < streamLines && size < streamBytes; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case next, open := <-arrivals:
			if !open {
				return batch, context.Cause(ctx)
			} else if next.err != nil {
				return batch, next.err
			}
			batch, size = append(batch, next.Block), size+len(next.Lines)*len(next.Lines[0])
		}
	}
	return batch, nil
}
