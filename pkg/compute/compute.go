// Package compute resolves the settings device, threads and precision for this machine.
package compute

import (
	"cmp"
	"fmt"
	"runtime"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/fault"
)

// The models are small: past this many threads, sharing an operator out costs more than it saves.
const mostUsefulThreads = 8

// Choice is where and how tensor work runs.
type Choice struct {
	Device    libtorch.Device `json:"device"`
	Threads   int             `json:"threads"`
	Precision string          `json:"precision"` // of training
}

// Choose resolves the settings that are auto, and refuses a device that is not there.
func Choose(s config.Settings) (Choice, error) {
	if err := libtorch.Library().Mismatch; err != nil {
		return Choice{}, err
	}
	device, err := libtorch.FindDevice(s.Device)
	if err != nil {
		return Choice{}, fault.Inputf("device is %s, but %w: set device to cpu or auto, or see restyle doctor", s.Device, err)
	}
	choice := Choice{device, cmp.Or(s.Threads, min(Cores(s), mostUsefulThreads)), s.Precision}
	if choice.Precision == "auto" {
		// A CPU without bfloat16 instructions emulates them many times slower. A GPU waits on launches, and casts add more.
		choice.Precision = "fp32"
		if device == libtorch.CPU && libtorch.Library().FastBFloat16 {
			choice.Precision = "bf16"
		}
	}
	return choice, nil
}

// Cores is how many the settings allow. GOMAXPROCS follows a container's CPU quota, unlike the machine's count.
func Cores(s config.Settings) int { return cmp.Or(s.Threads, runtime.GOMAXPROCS(0)) }

// Devices lists all that the settings allow, of which the choice has the first.
func (c Choice) Devices(s config.Settings) []libtorch.Device {
	devices := []libtorch.Device{c.Device}
	for index := 1; index < libtorch.Library().GPUs && (s.Device == "auto" || s.Device == "cuda"); index++ {
		devices = append(devices, libtorch.Device(fmt.Sprint("cuda:", index)))
	}
	return devices
}

// DType is the type of activations in training.
func (c Choice) DType() libtorch.DType {
	if c.Precision == "bf16" {
		return libtorch.BFloat16
	}
	return libtorch.Float32
}

// Run does body on a worker of its own, which it then closes.
func (c Choice) Run(body func(w *libtorch.Worker) error) error {
	w, err := libtorch.NewWorker(c.Device, c.Threads)
	if err != nil {
		return err
	}
	defer w.Close()
	return w.Do(func() error { return body(w) })
}
