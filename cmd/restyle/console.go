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

// console is standard error: the log and, on a terminal, a progress bar below it.
type console struct {
	log      *zap.Logger
	progress *mpb.Progress // nil without a terminal
	bar      *mpb.Bar
	began    train.Event
	status   atomic.Pointer[string]
	figures  string
}

func newConsole(settings config.Log) *console {
	c := &console{}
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
	c.log = zap.New(zapcore.NewCore(encoder, zapcore.AddSync(out), level))
	return c
}

func (c *console) observe(stage string, event train.Event) {
	if c.progress == nil {
		return
	}
	switch event.Kind {
	case train.Began:
		c.began, c.figures = event, ""
		c.status.Store(new(""))
		c.bar = c.progress.AddBar(int64(event.Steps), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(stage+" ")),
			mpb.AppendDecorators(decor.CountersNoUnit("%d/%d"), decor.Any(func(decor.Statistics) string { return *c.status.Load() })))
	case train.Stepped:
		left := event.Time.Sub(c.began.Time) / time.Duration(event.Step-c.began.Step) * time.Duration(event.Steps-event.Step)
		c.status.Store(new(fmt.Sprintf("  %s left%s", left.Round(time.Second), c.figures)))
		c.bar.SetCurrent(int64(event.Step))
	case train.Reported:
		total := 0.0
		for _, loss := range event.Loss {
			total += loss
		}
		c.figures = fmt.Sprintf("  loss %.2f", total)
	case train.Ended:
		c.bar.Abort(true)
	}
}

// close clears the bar and writes what the log still holds.
func (c *console) close() {
	if c.bar != nil {
		c.bar.Abort(true)
	}
	if c.progress != nil {
		c.progress.Wait()
	}
}
