package service

import (
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
)

func TestGPUsGiveWhatTheyCan(t *testing.T) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(gpus{&mock.Interface{
		DeviceGetCountFunc: func() (int, nvml.Return) { return 2, nvml.SUCCESS },
		DeviceGetHandleByIndexFunc: func(index int) (nvml.Device, nvml.Return) {
			return &mock.Device{
				GetUUIDFunc:       func() (string, nvml.Return) { return "GPU", nvml.SUCCESS },
				GetMemoryInfoFunc: func() (nvml.Memory, nvml.Return) { return nvml.Memory{Used: 3, Total: 8}, nvml.SUCCESS },
				GetUtilizationRatesFunc: func() (nvml.Utilization, nvml.Return) {
					return nvml.Utilization{Gpu: 75}, []nvml.Return{nvml.SUCCESS, nvml.ERROR_NOT_SUPPORTED}[index]
				},
			}, nvml.SUCCESS
		},
	}})
	families, err := registry.Gather()
	got := map[string][]float64{}
	for _, family := range families {
		for _, metric := range family.Metric {
			got[family.GetName()] = append(got[family.GetName()], metric.Gauge.GetValue())
		}
	}
	want := map[string][]float64{"restyle_gpu_utilization_ratio": {0.75}, "restyle_gpu_memory_used_bytes": {3, 3}, "restyle_gpu_memory_bytes": {8, 8}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
