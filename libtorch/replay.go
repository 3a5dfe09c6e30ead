package libtorch

import (
	"fmt"
	"hash/maphash"
)

// Replayer turns a step that recurs into one copy and one launch. It first rehearses a step's Go code on shapes alone,
// which gives its signature and its uploads. So a model needs no second version, and a step that differs in any
// operator, shape or number never gets another's graph.
type Replayer struct {
	w       *Worker
	graphs  Graphs // nil for none
	abandon func(error)
	seed    maphash.Seed
	known   map[uint64][]slot
	steps   map[uint64]*recurring
	count   int // of graphs
	uploads []byte
}

type recurring struct {
	rehearsals, checks int
	inputs             Tensor
	replay             func()
}

const (
	captureAt     = 2 // rehearsals, and so at the third sighting: a capture costs a few steps
	mostGraphs    = 512
	checkedGraphs = 4
	checksEach    = 2
	tolerance     = 0.01 // a GPU adds in any order, in bfloat16 too
)

// NewReplayer runs every step plainly if graphs is nil. It also does so, after telling abandon why, once a capture fails
// or one of the first replays differs from the plain step.
func (w *Worker) NewReplayer(graphs Graphs, abandon func(error)) *Replayer {
	return &Replayer{w: w, graphs: graphs, abandon: abandon, seed: maphash.MakeSeed(), known: map[uint64][]slot{}, steps: map[uint64]*recurring{}}
}

// Run does a step, with the generator seeded. The step may be called several times, so all that it may change is the tensors in written.
func (r *Replayer) Run(seed uint64, written []Tensor, step func()) {
	w := r.w
	w.Seed(seed)
	if r.graphs == nil {
		w.Scope(step)
		return
	}
	signature, seen := r.rehearse(step)
	if !seen {
		r.play(&tape{}, step)
		return
	}
	if r.steps[signature] == nil {
		r.steps[signature] = &recurring{}
	}
	s := r.steps[signature]
	if s.rehearsals++; s.rehearsals == captureAt && r.count < mostGraphs {
		r.stopOn(r.capture(s, step))
		w.Seed(seed)
	}
	w.Scope(func() {
		switch {
		case r.graphs == nil || s.replay == nil:
			step()
		case s.checks > 0:
			s.checks--
			r.stopOn(r.check(s, seed, written, step))
		default:
			r.replay(s)
		}
	})
}

func (r *Replayer) play(t *tape, step func()) {
	t.signature.SetSeed(r.seed)
	t.ordinals, t.known, r.w.tape = map[Tensor]int{}, r.known, t
	defer func() { r.w.tape = nil }()
	r.w.Scope(step)
}

func (r *Replayer) rehearse(step func()) (signature uint64, seen bool) {
	t, slots := &tape{rehearsing: true, uploads: r.uploads[:0]}, len(r.w.slots)
	defer func() {
		clear(r.w.slots[slots:])
		r.w.slots, r.uploads = r.w.slots[:slots], t.uploads
		if recovered := recover(); recovered != nil && recovered != (unrehearsed{}) {
			panic(asError(recovered))
		}
	}()
	r.play(t, step)
	return t.signature.Sum64(), true
}

func (r *Replayer) capture(s *recurring, step func()) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = asError(recovered)
		}
	}()
	if r.count++; r.count <= checkedGraphs {
		s.checks = checksEach
	}
	s.inputs = r.w.Empty(uint8Type, len(r.uploads)).Persist()
	s.replay = r.graphs.Capture(func() { r.play(&tape{inputs: s.inputs}, step) })
	return nil
}

func (r *Replayer) replay(s *recurring) {
	s.inputs.Assign(r.w.FromBytes(r.uploads, uint8Type, len(r.uploads)))
	s.replay()
}

// check does the step both ways from the same start, and keeps what the plain way wrote.
func (r *Replayer) check(s *recurring, seed uint64, written []Tensor, step func()) error {
	before, replayed := make([]Tensor, len(written)), make([]Tensor, len(written))
	for i, t := range written {
		before[i] = t.Clone()
	}
	r.replay(s)
	for i, t := range written {
		replayed[i] = t.Clone()
		t.Assign(before[i])
	}
	r.w.Seed(seed)
	r.w.Scope(step)
	for i, t := range written {
		if gap, size := t.Sub(replayed[i]).Reshape(-1).Norm().Item(), t.Reshape(-1).Norm().Item(); !(gap <= tolerance*size) {
			return fmt.Errorf("a replay differs from the plain step by %.2g in %.2g", gap, size)
		}
	}
	return nil
}

func (r *Replayer) stopOn(err error) {
	if err != nil {
		r.Close()
		r.abandon(err)
	}
}

// Close frees the graphs. Later steps run plainly.
func (r *Replayer) Close() {
	if r.graphs != nil {
		r.graphs.Drop()
	}
	for _, s := range r.steps {
		s.inputs.Free()
	}
	r.graphs, r.known, r.steps = nil, nil, nil
}

// Graphs counts those that have been captured and are in use.
func (r *Replayer) Graphs() int {
	if r.graphs == nil {
		return 0
	}
	return r.count
}
