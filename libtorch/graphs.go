package libtorch

// Graphs records work once, and launches it again as a whole.
type Graphs interface {
	// Capture records what body asks of the device, and does none of it. Each replay does it, on the same addresses.
	Capture(body func()) (replay func())
	// Drop frees all that has been captured.
	Drop()
}

// Graphs is CUDA's, or nil on a CPU and without the plug-in.
func (w *Worker) Graphs() Graphs {
	if !w.device.IsCUDA() || Library().NoGraphs != nil {
		return nil
	}
	return &cudaGraphs{w: w}
}

// cudaGraphs calls the plug-in in graphs/, which numbers a worker's graphs in order.
type cudaGraphs struct {
	w     *Worker
	count int
}

func (g *cudaGraphs) Capture(body func()) func() {
	number := g.count
	g.count++
	g.w.Call("restyle::begin_capture", withGenerator{})
	defer func() {
		if recovered := recover(); recovered != nil {
			cause := asError(recovered)
			defer func() { _ = recover(); panic(cause) }() // a spoilt capture's end fails too, and says less
		}
		g.w.Call("restyle::end_capture", withGenerator{})
	}()
	body()
	return func() { g.w.Call("restyle::replay", number) }
}

func (g *cudaGraphs) Drop() {
	g.count = 0
	g.w.Call("restyle::drop_graphs")
}
