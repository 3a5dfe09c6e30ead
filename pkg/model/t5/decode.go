package t5

import (
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/model"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// state implements search.State. A sentence's rows all write their keys and values into its one cache, and each
// attends to the slots of its own history. So reordering and rewinding copy nothing.
type state struct {
	*Model
	cache, memory []Tensor // each layer's keys, then its values, [places, heads, slots or source, headWidth]
	turned        bool     // the memory's keys are [places, heads, headWidth, source], for Tensor.TimesStore
	padding       Tensor   // of the sources, [places, 1, 1, source]
	used          int      // slots
	places        []int    // of the sentences that are left. They fill the first places, in any order.
	own           []int    // the number of each one's own tokens
	mostOwn       int
	width         int
	histories     [][]int // by row
	buckets       []int   // by distance
}

// Start implements model.Model.
func (m *Model) Start(inputs []model.Input, _ float64) (search.State, []text.Lexicon) {
	sources, lexicons := make([][]int, len(inputs)), make([]text.Lexicon, len(inputs))
	for i, input := range inputs {
		lexicons[i] = text.NewLexicon(m.output)
		sources[i] = m.numberSource(input, lexicons[i])
	}
	s := m.start(sources)
	for i, lexicon := range lexicons {
		s.own[i], s.mostOwn = lexicon.Own.Len(), max(s.mostOwn, lexicon.Own.Len())
	}
	return s, lexicons
}

func (m *Model) start(sources [][]int) *state {
	w, packed, count := m.worker(), pack(sources), len(sources)
	s := &state{Model: m, own: make([]int, count), turned: !w.FusesAttention(count), width: 1, histories: make([][]int, count)}
	lengths := make([]int, count)
	for i, source := range sources {
		s.places, lengths[i] = append(s.places, i), len(source)
	}
	length := slices.Max(lengths)
	cells := make([]int, count*m.Heads*length) // of the keys' heads, among those of the keys and values
	for i, own := range packed.rows {
		for head := range m.Heads {
			for position, row := range own {
				cells[(i*m.Heads+head)*length+position] = row*2*m.Heads + head
			}
		}
	}
	w.Scope(func() {
		m.packHead()
		encoded, index := m.encode(packed), w.Ints(cells, count, m.Heads, length)
		for _, b := range m.decoder.blocks {
			heads := b.memory.joined(encoded).Reshape(-1, m.HeadWidth)
			keys := heads.Rows(index)
			if s.turned {
				keys = keys.T().Contiguous()
			}
			s.memory = append(s.memory, keys.Escape(), heads.Narrow(0, m.Heads, heads.Size(0)-m.Heads).Rows(index).Escape())
			w.Sweep(encoded, index)
		}
	})
	s.padding = model.PaddingBias(w, lengths, length).Unsqueeze(1)
	return s
}

// Step implements search.State.
func (s *state) Step(tokens [][]int) Tensor {
	logProbabilities := s.toLexicon(s.read(tokens).LogSoftmax(), len(tokens[0]))
	return logProbabilities.Reshape(len(tokens), len(tokens[0]), -1)
}

// read gives the logits [rows·tokens, vocabulary] after each token.
func (s *state) read(tokens [][]int) Tensor {
	w, count := s.worker(), len(tokens[0])
	// Places that have fallen empty stay in the batch until it can shrink to the next Bucket.
	places, each := min(libtorch.Bucket(len(s.places)), s.memory[0].Size(0)), s.width*count
	s.reserve(places, each)
	slots := s.used + each
	ids, order := make([]int, places*each), make([]int, places*each)
	buckets := slices.Repeat([]int{s.Buckets}, places*each*slots)
	for row, own := range tokens {
		for t, token := range own {
			within := row%s.width*count + t
			at := s.places[row/s.width]*each + within
			ids[at], order[row*count+t], s.histories[row] = s.baseID(token), at, append(s.histories[row], s.used+within)
			for len(s.buckets) < len(s.histories[row]) {
				s.buckets = append(s.buckets, s.bucket(len(s.buckets), s.Buckets))
			}
			for position, slot := range s.histories[row] {
				buckets[at*slots+slot] = s.buckets[len(s.histories[row])-1-position]
			}
		}
	}
	bias := s.positionBias(s.decoder, buckets).Reshape(s.Heads, places, each, slots).Transpose(0, 1).Contiguous()
	padding, attended := s.padding.Narrow(0, 0, places), s.Heads*s.HeadWidth
	shape := func(length int) []int { return []int{places, s.Heads, length, s.HeadWidth} }
	attend := func(x Tensor, stores []Tensor, turned bool, bias Tensor) (read Tensor) {
		switch queries, block := x.Heads(places, s.Heads, s.HeadWidth, 0), shape(bias.Size(3)); {
		case turned:
			read = queries.TimesStore(stores[0]).Add(bias).Softmax().TimesStore(stores[1])
		case w.FusesAttention(places):
			read = queries.Attend(stores[0].Block(block), stores[1].Block(block), bias, 1)
		default:
			read = queries.MatMul(stores[0].Block(block).T()).Add(bias).Softmax().TimesStore(stores[1])
		}
		return read.Transpose(1, 2).Reshape(places*each, attended)
	}
	x := s.run(s.decoder, ids, func(layer int, b *block, x Tensor) Tensor {
		qkv, stores := b.self.joined(x), s.cache[2*layer:][:2]
		for i, store := range stores {
			store.Block(shape(each), 0, 0, s.used).Assign(qkv.Heads(places, s.Heads, s.HeadWidth, (1+i)*attended))
		}
		return attend(qkv, stores, false, bias)
	}, func(layer int, b *block, x Tensor) Tensor {
		return attend(b.query.joined(x), s.memory[2*layer:], s.turned, padding)
	})
	s.used = slots
	return s.logits(x.IndexSelect(0, w.Ints(order))).Narrow(0, 0, len(tokens)*count)
}

// reserve makes room for more slots: at first, for rewrites about as long as the longest source.
func (s *state) reserve(places, more int) {
	if s.cache != nil && s.used+more <= s.cache[0].Size(2) {
		return
	}
	old, memory := s.cache, s.memory[1]
	slots := max(s.width*memory.Size(2), s.used*3/2) + more
	s.cache = make([]Tensor, len(s.memory))
	for i := range s.cache {
		if s.cache[i] = s.worker().Empty(memory.DType(), places, s.Heads, slots, s.HeadWidth); old != nil {
			s.cache[i].Narrow(2, 0, s.used).Assign(old[i].Narrow(0, 0, places).Narrow(2, 0, s.used))
		}
	}
}

// toLexicon turns log-probabilities by the base's ids into those by the numbers of each sentence's lexicon.
func (s *state) toLexicon(logProbabilities Tensor, count int) Tensor {
	w, rows := s.worker(), logProbabilities.Size(0)
	reserved := logProbabilities.Narrow(1, 0, len(reservedPieces))
	reserved.Assign(w.Call("roll", reserved, []int{1}, []int{1})[0])
	if s.mostOwn > 0 {
		columns, lacking := make([]int, s.mostOwn), make([]float32, rows*s.mostOwn)
		copy(columns, s.StandIns)
		for at := range lacking {
			if own := s.own[at/s.mostOwn/count/s.width]; at%s.mostOwn >= min(own, len(s.StandIns)) {
				lacking[at] = float32(math.Inf(-1))
			}
		}
		own := logProbabilities.IndexSelect(1, w.Ints(columns)).Add(w.Floats(lacking, rows, s.mostOwn))
		logProbabilities = libtorch.Cat(1, logProbabilities, own)
	}
	return w.Call("index_fill_.int_Scalar", logProbabilities, 1, w.Ints(s.unwritten), math.Inf(-1))[0]
}

// Reorder implements search.State.
func (s *state) Reorder(rows []int, width int) {
	var places, own []int
	histories, taken := make([][]int, len(rows)), make([]bool, len(s.places))
	for row, old := range rows {
		if histories[row] = slices.Clone(s.histories[old]); row%width == 0 {
			places, own, taken[s.places[old/s.width]] = append(places, s.places[old/s.width]), append(own, s.own[old/s.width]), true
		}
	}
	for i, place := range places {
		if place >= len(places) {
			places[i] = slices.Index(taken, false)
			taken[places[i]] = true
			s.move(place, places[i])
		}
	}
	s.places, s.own, s.histories, s.width = places, own, histories, width
}

func (s *state) move(from, to int) {
	for i, t := range s.Tensors() {
		if i < len(s.cache) {
			t = t.Narrow(2, 0, s.used)
		}
		t.Select(0, to).Assign(t.Select(0, from))
	}
}

// Rewind implements search.State.
func (s *state) Rewind(counts []int) {
	s.used = 0
	for row, count := range counts {
		if s.histories[row] = s.histories[row][:len(s.histories[row])-count]; len(s.histories[row]) > 0 {
			s.used = max(s.used, s.histories[row][len(s.histories[row])-1]+1)
		}
	}
}

// Tensors implements search.State.
func (s *state) Tensors() []Tensor { return slices.Concat(s.cache, s.memory, []Tensor{s.padding}) }
