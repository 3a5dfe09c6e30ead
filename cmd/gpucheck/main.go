// Command gpucheck compares a model on a device with the same model on the CPU, and writes what its PyTorch twin needs
// to do the same. It then times its training step in each precision that it reads, for bench/steps.py.
//
//	gpucheck DEVICE CORPUS FOLDER SUBJECT SENTENCES
//
// The subject is a preset, or controller.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"

	"restyle/libtorch"
	"restyle/pkg/agent"
	"restyle/pkg/compute"
	"restyle/pkg/config"
)

func main() {
	if len(os.Args) != 6 {
		fmt.Fprintln(os.Stderr, "usage: gpucheck DEVICE CORPUS FOLDER SUBJECT SENTENCES")
		os.Exit(2)
	}
	if err := examine(os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
		fmt.Fprintln(os.Stderr, "gpucheck:", err)
		os.Exit(1)
	}
}

func examine(device, data, folder, name, sentences string) error {
	s, preset := &subject{name: name, folder: folder}, name
	if name == controller {
		preset = "quick"
	}
	size, sizeErr := strconv.Atoi(sentences)
	settings, err := config.Load([]string{preset}, []string{"device=" + device})
	if err = errors.Join(err, sizeErr, os.MkdirAll(folder, 0o777)); err != nil {
		return err
	}
	choice, err := compute.Choose(settings)
	if err != nil {
		return err
	}
	s.settings = settings.Resolved()
	if err := s.create(choice, data, size); err != nil {
		return err
	}
	if err := s.check(choice); err != nil {
		return err
	}
	return s.on(choice, func(w *libtorch.Worker, a *agent.Agent, batch agent.PairBatch) error {
		debug.FreeOSMemory() // the check's
		fmt.Println("ready")
		for requests := bufio.NewScanner(os.Stdin); requests.Scan(); w.Sweep() {
			choice.Precision = requests.Text()
			seconds, err := s.timeStep(w, choice, a, batch)
			if err != nil {
				return err
			}
			fmt.Println(seconds)
		}
		return nil
	})
}
