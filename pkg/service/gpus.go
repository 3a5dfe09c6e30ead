package service

import (
	"strconv"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/client_golang/prometheus"
)

// gpus collects each GPU's use through NVML.
type gpus struct{ nvml.Interface }

var (
	gpuLabels = []string{"gpu", "uuid"}
	gpuBusy   = prometheus.NewDesc("restyle_gpu_utilization_ratio", "The share of the time in which the GPU ran a kernel.", gpuLabels, nil)
	gpuUsed   = prometheus.NewDesc("restyle_gpu_memory_used_bytes", "The GPU's memory that any process uses.", gpuLabels, nil)
	gpuTotal  = prometheus.NewDesc("restyle_gpu_memory_bytes", "The GPU's memory.", gpuLabels, nil)
)

func (gpus) Describe(to chan<- *prometheus.Desc) {
	to <- gpuBusy
	to <- gpuUsed
	to <- gpuTotal
}

// Collect leaves out what a GPU cannot say, as one divided by MIG cannot its utilization.
func (g gpus) Collect(to chan<- prometheus.Metric) {
	count, _ := g.DeviceGetCount()
	for index := range count {
		device, status := g.DeviceGetHandleByIndex(index)
		if status != nvml.SUCCESS {
			continue
		}
		uuid, _ := device.GetUUID()
		send := func(desc *prometheus.Desc, value float64) {
			to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, strconv.Itoa(index), uuid)
		}
		if rates, status := device.GetUtilizationRates(); status == nvml.SUCCESS {
			send(gpuBusy, float64(rates.Gpu)/100)
		}
		if memory, status := device.GetMemoryInfo(); status == nvml.SUCCESS {
			send(gpuUsed, float64(memory.Used))
			send(gpuTotal, float64(memory.Total))
		}
	}
}
