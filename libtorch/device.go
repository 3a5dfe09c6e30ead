package libtorch

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Device is where a worker keeps its tensors. The zero value is no device: there is no default.
type Device string

// CPU is the host's processor.
const CPU Device = "cpu"

// IsCUDA reports whether the device is a GPU.
func (d Device) IsCUDA() bool { return strings.HasPrefix(string(d), "cuda:") }

// cudaIndex is -1 for the CPU.
func (d Device) cudaIndex() (int, error) {
	if d == CPU {
		return -1, nil
	}
	index, err := strconv.Atoi(strings.TrimPrefix(string(d), "cuda:"))
	if err != nil || index < 0 || !d.IsCUDA() {
		return 0, fmt.Errorf("%q is not a device: use auto, cpu, cuda or cuda:N", string(d))
	}
	return index, nil
}

// FindDevice resolves auto, cpu, cuda or cuda:N to a device that is present.
func FindDevice(name string) (Device, error) {
	library := Library()
	if name == "auto" && library.GPUs == 0 {
		return CPU, nil
	}
	device := Device(name)
	if name == "auto" || name == "cuda" {
		device = "cuda:0"
	}
	index, err := device.cudaIndex()
	switch {
	case err != nil:
		return "", err
	case index >= 0 && library.GPUs == 0:
		return "", fmt.Errorf("no GPU is usable: %w", library.NoCUDA)
	case index >= library.GPUs:
		return "", fmt.Errorf("the last visible GPU is cuda:%d", library.GPUs-1)
	}
	return device, nil
}

// Info describes the libtorch that the process loaded.
type Info struct {
	Version      string
	BuiltAgainst string
	Folder       string
	Mismatch     error // set when Version's C++ ABI is not that of BuiltAgainst
	OneDNN       bool
	FastBFloat16 bool // the CPU multiplies bfloat16 in hardware
	Driver       bool // NVIDIA's driver is installed
	GPUs         int
	NoCUDA       error // why GPUs is 0
	NoGraphs     error // why the plug-in for CUDA graphs is not loaded
}

// Library inspects libtorch, once. It loads the CUDA half first, because libtorch looks for it only once.
var Library = sync.OnceValue(func() Info {
	built, loaded := uint64(C.rt_built_version()), uint64(C.rt_loaded_version())
	info := Info{
		Version:      formatVersion(loaded),
		BuiltAgainst: formatVersion(built),
		Folder:       filepath.Dir(takeString(C.rt_library_path())),
	}
	if built>>48 != loaded>>48 {
		info.Mismatch = fmt.Errorf("built against libtorch %s but loaded %s from %s: unset LD_LIBRARY_PATH, or run make again",
			info.BuiltAgainst, info.Version, info.Folder)
		info.NoCUDA = info.Mismatch
		return info
	}
	info.OneDNN = runtime.GOARCH == "amd64" && C.rt_has_onednn() != 0
	info.FastBFloat16 = info.OneDNN && cpu.X86.HasAVX512BF16
	if info.NoCUDA = info.loadCUDA(); info.NoCUDA == nil {
		info.NoGraphs = loadLibrary("librestyle_graphs.so") // from the program's own library path
	}
	return info
})

func (info *Info) loadCUDA() error {
	// The driver is asked first: without it, loading the CUDA libraries would waste a second.
	if err := loadLibrary("libcuda.so.1"); err != nil {
		return fmt.Errorf("no NVIDIA driver (%w)", err)
	}
	info.Driver = true
	if err := loadLibrary(filepath.Join(info.Folder, "libtorch_cuda.so")); err != nil {
		return fmt.Errorf("this libtorch has no working CUDA build (%w)", err)
	}
	if info.GPUs = int(C.rt_cuda_device_count()); info.GPUs == 0 {
		return errors.New("CUDA sees no device: check CUDA_VISIBLE_DEVICES, and that the driver is new enough for this libtorch")
	}
	return nil
}

func loadLibrary(path string) error {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	if failure := C.rt_load_library(name); failure != nil {
		return errors.New(takeString(failure))
	}
	return nil
}

func formatVersion(packed uint64) string {
	return fmt.Sprintf("%d.%d.%d", packed>>56, packed>>48&0xff, packed>>40&0xff)
}
