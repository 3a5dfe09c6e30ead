package compute

import (
	"cmp"
	"fmt"
	"runtime"

	"restyle/libtorch"
	"restyle/pkg/config"
)

// Slots divides the devices that the settings allow among processes: that many for each GPU, or for the CPU. With none,
// a GPU has one, and the CPU as many as the default asks for.
func Slots(s config.Settings, each, onCPU int) ([]Choice, error) {
	choice, err := Choose(s)
	if err != nil {
		return nil, err
	}
	devices := []libtorch.Device{choice.Device}
	if choice.Device.IsCUDA() && (s.Device == "auto" || s.Device == "cuda") {
		for index := 1; index < libtorch.Library().GPUs; index++ {
			devices = append(devices, libtorch.Device(fmt.Sprint("cuda:", index)))
		}
	} else if !choice.Device.IsCUDA() {
		each = cmp.Or(each, onCPU)
	}
	slots := make([]Choice, len(devices)*max(1, each))
	for i := range slots {
		threads := min(max(1, cmp.Or(s.Threads, runtime.GOMAXPROCS(0))/len(slots)), mostUsefulThreads)
		slots[i] = Choice{Device: devices[i%len(devices)], Threads: threads}
	}
	return slots, nil
}

// Assignments are the settings that make the choice of device and threads.
func (c Choice) Assignments() []string {
	return []string{"device=" + string(c.Device), fmt.Sprint("threads=", c.Threads)}
}

// Flags give a restyle process the same.
func (c Choice) Flags() []string {
	return []string{"--" + c.Assignments()[0], "--" + c.Assignments()[1]}
}
