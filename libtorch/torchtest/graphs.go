package torchtest

import "restyle/libtorch"

// Graphs is CUDA's where the worker has them, and else a stand-in. Like a real graph, that one does nothing at the capture,
// and at each replay repeats the captured step, with its old numbers and branches, on whatever its tensors then hold.
func Graphs(w *libtorch.Worker) libtorch.Graphs {
	if graphs := w.Graphs(); graphs != nil {
		return graphs
	}
	w.DrawMasks()
	return standIn{}
}

type standIn struct{}

func (standIn) Capture(body func()) func() { return body }

func (standIn) Drop() {}
