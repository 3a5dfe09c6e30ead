package compute

import (
	"cmp"
	"fmt"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
)

// submitters is how many processes hand stages to a cluster at once, by default.
const submitters = 8

// Slots divides the devices that the settings allow among processes: that many for each GPU, or for the CPU. With none,
// a GPU has one, and the CPU as many as the default asks for. A cluster's own devices are not ours to divide.
func Slots(s config.Settings, each, onCPU int) ([]Choice, error) {
	if s.OnCluster() {
		return slices.Repeat([]Choice{{Device: libtorch.Device(s.Device)}}, cmp.Or(each, submitters)), nil
	}
	choice, err := Choose(s)
	if err != nil {
		return nil, err
	}
	devices := choice.Devices(s)
	if !choice.Device.IsCUDA() {
		each = cmp.Or(each, onCPU)
	}
	slots := make([]Choice, len(devices)*max(1, each))
	for i := range slots {
		threads := min(max(1, Cores(s)/len(slots)), mostUsefulThreads)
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
