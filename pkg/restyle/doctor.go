package restyle

import (
	"fmt"
	"runtime"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/nn"
)

// Finding is one thing that Diagnose looked at.
type Finding struct {
	Subject string `json:"subject"`
	State   string `json:"state"`
	Remedy  string `json:"remedy,omitempty"` // set if something is wrong
}

// Diagnose says what restyle would run on under the settings, tries it, and says how to mend what is wrong.
func Diagnose(settings config.Settings) []Finding {
	library := libtorch.Library()
	findings := []Finding{{Subject: "restyle", State: fmt.Sprintf("%s, %s, %s", Version, runtime.Version(), runtime.GOARCH)}}
	if library.Mismatch != nil {
		return append(findings, Finding{"libtorch", library.Mismatch.Error(), "load the libtorch that restyle was built against"})
	}
	has := map[bool]string{true: "with", false: "without"}
	findings = append(findings,
		Finding{Subject: "libtorch", State: fmt.Sprintf("%s in %s", library.Version, library.Folder)},
		Finding{Subject: "cpu", State: fmt.Sprintf("%d usable cores, %s bfloat16 instructions", runtime.GOMAXPROCS(0), has[library.FastBFloat16])},
		cudaFinding(library))
	choice, err := compute.Choose(settings)
	if err != nil {
		return append(findings, Finding{"device", settings.Device + " is not usable", err.Error()})
	}
	findings = append(findings,
		Finding{Subject: "device", State: fmt.Sprintf("%s, with %d threads", choice.Device, choice.Threads)},
		Finding{Subject: "precision", State: choice.Precision + " for training, fp32 for rewriting"})
	if err := choice.Run(func(w *libtorch.Worker) error { return tryTraining(w, choice.DType()) }); err != nil {
		return append(findings, Finding{"trial", err.Error(), "try --set precision=fp32 or --set device=cpu; if one works, reinstall libtorch"})
	}
	return append(findings, Finding{Subject: "trial", State: "an LSTM ran forward and backward"})
}

func cudaFinding(library libtorch.Info) Finding {
	switch {
	case library.GPUs > 0 && library.NoGraphs != nil:
		return Finding{Subject: "cuda", State: fmt.Sprintf("%d visible, without the plug-in for CUDA graphs (%v)", library.GPUs, library.NoGraphs)}
	case library.GPUs > 0:
		return Finding{Subject: "cuda", State: fmt.Sprintf("%d visible, with CUDA graphs", library.GPUs)}
	case library.Driver:
		return Finding{"cuda", library.NoCUDA.Error(), "to use the GPU, build against a CUDA libtorch: make clean, then make, or make LIBTORCH=DIR"}
	default:
		return Finding{Subject: "cuda", State: "none: no NVIDIA driver is installed (a container needs --gpus all)"}
	}
}

func tryTraining(w *libtorch.Worker, dtype libtorch.DType) (err error) {
	const width = 64
	params := nn.NewParams(w)
	lstm := nn.NewLSTM(params.Root(), width, width, 1, 0)
	w.In(libtorch.Mode{Grad: true, Compute: dtype}, func() {
		loss := lstm.Forward(w.Normal(1, 4, 8, width).To(dtype)).Precise().Square().Sum()
		if norm := libtorch.Grad(loss, nn.Values(params.All()), libtorch.FreeGraph)[0].Square().Sum().Item(); !(norm > 0) {
			err = fmt.Errorf("a gradient's norm came out as %v", norm)
		}
	})
	return err
}
