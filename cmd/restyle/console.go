package main

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"restyle/pkg/config"
	"restyle/pkg/train"
)

// console is standard error: the log and, on a terminal, a progress bar below it for each stage in training.
type console struct {
	log      *zap.Logger
	progress *mpb.Progress // nil without a terminal
	bars     map[string]*stageBar
}

type stageBar struct {
	*mpb.Bar
	began   train.Event
	status  atomic.Pointer[string]
	figures string
}

func newConsole(settings config.Log) *console {
	c := &console{bars: map[string]*stageBar{}}
	var out io.Writer = os.Stderr
	if term.IsTerminal(int(os.Stderr.Fd())) && settings.Format == "text" {
		c.progress = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(24), mpb.WithRefreshRate(250*time.Millisecond))
		out = c.progress
	}
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.RFC3339TimeEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if settings.Format == "text" {
		format.EncodeTime, format.ConsoleSeparator = zapcore.TimeEncoderOfLayout(time.TimeOnly), " "
		encoder = zapcore.NewConsoleEncoder(format)
	}
	level, _ := zapcore.ParseLevel(settings.Level) // the settings have checked it
	c.log = zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level))
	return c
}

func (c *console) observe(stage string, event train.Event) {
	if c.progress == nil {
		return
	}
	// Two stages of one name, such as classifiers of the same styles for two sources, share a bar until one ends.
	b, shown := c.bars[stage]
	if shown == (event.Kind == train.Began) {
		return
	}
	switch event.Kind {
	case train.Began:
		b = &stageBar{began: event}
		b.status.Store(new(""))
		b.Bar = c.progress.AddBar(int64(event.Steps), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(stage+" ", decor.WCSyncWidthR)),
			mpb.AppendDecorators(decor.CountersNoUnit("%d/%d"), decor.Any(func(decor.Statistics) string { return *b.status.Load() })))
		c.bars[stage] = b
	case train.Reported:
		b.figures = fmt.Sprintf("  loss %.2f", event.TotalLoss())
		fallthrough // a cluster's jobs tell of no single steps
	case train.Stepped:
		left := event.Time.Sub(b.began.Time) / time.Duration(max(1, event.Step-b.began.Step)) * time.Duration(event.Steps-event.Step)
		b.status.Store(new(fmt.Sprintf("  %s left%s", left.Round(time.Second), b.figures)))
		b.SetCurrent(int64(event.Step))
	case train.Ended:
		b.Abort(true)
		delete(c.bars, stage)
	}
}

// close clears the bars and writes what the log still holds.
func (c *console) close() {
	for _, b := range c.bars {
		b.Abort(true)
	}
	if c.progress != nil {
		c.progress.Wait()
	}
}
