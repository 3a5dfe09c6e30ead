package service

import (
	"context"
	"net/http"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"restyle/pkg/service/queue"
)

type metrics struct {
	handler        http.Handler
	calls          *prometheus.HistogramVec
	texts, seconds prometheus.Histogram // of batches
}

func newMetrics(s *service) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if library := nvml.New(); library.Init() == nvml.SUCCESS {
		registry.MustRegister(gpus{library})
	}
	with, times := promauto.With(registry), prometheus.ExponentialBuckets(0.001, 2, 16)
	gauge := func(name, help string, labels prometheus.Labels, value func() int64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 { return float64(value()) })
	}
	for _, state := range []queue.State{queue.Queued, queue.Running, queue.Done, queue.Failed, queue.Cancelled} {
		gauge("restyle_jobs", "Jobs in each state.", prometheus.Labels{"state": string(state)}, func() int64 {
			count, _ := s.queue.Count(state) // the health check tells of a database that fails
			return int64(count)
		})
	}
	gauge("restyle_open_runs", "Runs that are open for rewriting.", nil, func() int64 { return s.pool.Used().Runs })
	gauge("restyle_open_runs_bytes", "The memory that they count for.", nil, func() int64 { return s.pool.Used().Bytes })
	return &metrics{
		handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		calls:   with.NewHistogramVec(prometheus.HistogramOpts{Name: "restyle_call_seconds", Help: "HTTP calls.", Buckets: times}, []string{"route", "code"}),
		seconds: with.NewHistogram(prometheus.HistogramOpts{Name: "restyle_batch_seconds", Help: "The model's time for each batch.", Buckets: times}),
		texts:   with.NewHistogram(prometheus.HistogramOpts{Name: "restyle_batch_texts", Help: "The texts in each batch.", Buckets: prometheus.ExponentialBuckets(1, 2, 11)}),
	}
}

func (m *metrics) batched(texts int, took time.Duration) {
	m.texts.Observe(float64(texts))
	m.seconds.Observe(took.Seconds())
}

// counting labels a call by its route's pattern, so that callers cannot make up labels.
func (m *metrics) counting(next http.Handler) http.Handler {
	type key struct{}
	route := promhttp.WithLabelFromCtx("route", func(ctx context.Context) string { return *ctx.Value(key{}).(*string) })
	counted := promhttp.InstrumentHandlerDuration(m.calls, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		*r.Context().Value(key{}).(*string) = r.Pattern
	}), route)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		counted.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), key{}, new(string))))
	})
}
