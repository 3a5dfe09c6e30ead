package mat

import (
	"math"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/list"
	"restyle/pkg/search"
	"restyle/pkg/text"
)

// state implements search.State.
type state struct {
	*Mixture
	voices    []*voice
	weighing  search.State   // the controller's
	lexicons  []text.Lexicon // over the union, by sentence
	ownWords  int            // the most that any of them adds to the union
	sentences []int          // those still in the batch
	width     int            // rows for each sentence

	// Of the latest Step, until the search sweeps.
	logWeights Tensor         // [rows, tokens, members]
	opinions   []float32      // [rows, tokens, members, opinionSize], if the controller listens
	led        [][]text.Token // [rows][tokens]: what the leader, and so the controller, read
}

// voice is a member partway through a batch.
type voice struct {
	Member
	state      search.State
	lexicons   []text.Lexicon
	toUnion    Tensor
	ownToUnion [][]int // by sentence: toUnion for its own words
	// standIns is, for each row, the mixture's likeliest word within the member's vocabulary: before the latest
	// Step, and after each of its tokens. The member reads that in place of a word which it lacks.
	standIns         [][]int
	logProbabilities Tensor // of the latest Step, [rows, tokens, its lexicon]
}

func (s *state) sentenceOf(row int) int { return s.sentences[row/s.width] }

// Step implements search.State.
func (s *state) Step(tokens [][]int) Tensor {
	count := len(tokens[0])
	for _, v := range s.voices {
		for row, standIns := range v.standIns {
			v.standIns[row] = slices.Repeat(standIns[len(standIns)-1:], count+1)
		}
	}
	// A stand-in depends on the position before it, so of several tokens each round settles one more.
	for settled := 1; ; settled++ {
		stoodIn := s.feed(tokens)
		mixed := s.mix()
		s.findStandIns(mixed.Reshape(len(tokens)*count, -1), count)
		if settled == count || !stoodIn {
			return mixed.Log()
		}
		for _, part := range s.states() {
			part.Rewind(slices.Repeat([]int{count}, len(tokens)))
		}
	}
}

// feed steps the members and the controller, and reports whether any of them read a stand-in.
func (s *state) feed(tokens [][]int) (stoodIn bool) {
	s.led = make([][]text.Token, len(tokens))
	for j, v := range s.voices {
		read := make([][]int, len(tokens))
		for row, ids := range tokens {
			lexicon := v.lexicons[s.sentenceOf(row)]
			for t, token := range s.lexicons[s.sentenceOf(row)].Tokens(ids) {
				id, known := lexicon.Find(token)
				if !known && v.Copies() {
					id = lexicon.Add(token)
				} else if !known {
					id, stoodIn = v.standIns[row][t], true
				}
				if read[row] = append(read[row], id); j == 0 {
					s.led[row] = append(s.led[row], lexicon.Token(id))
				}
			}
		}
		v.logProbabilities = v.state.Step(read)
	}
	words := make([][]int, len(tokens))
	for row, led := range s.led {
		for _, token := range led {
			words[row] = append(words[row], s.controller.Vocabulary.ID(token))
		}
	}
	if s.controller.Listens {
		s.listen(len(tokens), len(tokens[0]))
	}
	s.logWeights = s.controller.logWeights(s.weighing.Step(words), s.opinions)
	return stoodIn
}

func (s *state) listen(rows, count int) {
	s.opinions = make([]float32, rows*count*len(s.voices)*opinionSize)
	led := make([]text.Token, rows*count)
	for j, v := range s.voices {
		logProbabilities, likeliest := v.logProbabilities.Reshape(rows*count, -1).TopK(1)
		for at, logProbability := range logProbabilities {
			token, agrees := v.lexicons[s.sentenceOf(at/count)].Token(likeliest[at]), float32(-1)
			if j == 0 {
				led[at] = token
			}
			if token == led[at] {
				agrees = 1
			}
			// Each is centred, and spans a few units.
			copy(s.opinions[(at*len(s.voices)+j)*opinionSize:], []float32{4*float32(math.Exp(float64(logProbability))) - 3, logProbability + 0.5, agrees})
		}
	}
}

// mix is MAST's equation 2, p = Σ w_j·M(p_j), as [rows, tokens, lexicon].
func (s *state) mix() Tensor {
	w, rows, count := s.worker(), s.logWeights.Size(0), s.logWeights.Size(1)
	mixed := w.Zeros(libtorch.Float32, rows, count, s.union.Len()+s.ownWords)
	for j, v := range s.voices {
		weighted := s.logWeights.Narrow(2, j, 1).Scale(math.Log2E).AddScaled(v.logProbabilities, math.Log2E)
		weighted.RaiseTwo()
		shared := v.toUnion.Size(0)
		if j == 0 { // whose vocabulary is the start of the union
			mixed.Narrow(2, 0, shared).Assign(weighted.Narrow(2, 0, shared))
		} else {
			mixed.AddAt(2, v.toUnion.Expand(rows, count, -1), weighted.Narrow(2, 0, shared))
		}
		if own := weighted.Size(2) - shared; own > 0 {
			ids := make([]int, rows*own) // what pads a sentence's own words has no probability
			for row := range rows {
				copy(ids[row*own:], v.ownToUnion[s.sentenceOf(row)])
			}
			mixed.AddAt(2, w.Ints(ids, rows, 1, own).Expand(-1, count, -1), weighted.Narrow(2, shared, own))
		}
	}
	return mixed
}

// findStandIns reads mixed [rows·count, lexicon]. Mostly the likeliest word of all is one that every member has.
func (s *state) findStandIns(mixed Tensor, count int) {
	var likeliest []int
	for _, v := range s.voices {
		if v.Copies() {
			continue
		} else if likeliest == nil {
			_, likeliest = mixed.TopK(1)
		}
		var lacking []int
		for at, id := range likeliest {
			own, known := v.Output().Find(s.lexicons[s.sentenceOf(at/count)].Token(id))
			if v.standIns[at/count][1+at%count] = own; !known {
				lacking = append(lacking, at)
			}
		}
		if len(lacking) > 0 {
			_, best := mixed.Rows(s.worker().Ints(lacking)).IndexSelect(1, v.toUnion).TopK(1)
			for i, at := range lacking {
				v.standIns[at/count][1+at%count] = best[i]
			}
		}
	}
}

func (s *state) states() []search.State {
	states := []search.State{s.weighing}
	for _, v := range s.voices {
		states = append(states, v.state)
	}
	return states
}

// Reorder implements search.State.
func (s *state) Reorder(rows []int, width int) {
	var staying []int
	for i := 0; i < len(rows); i += width {
		staying = append(staying, s.sentenceOf(rows[i]))
	}
	s.sentences, s.width = staying, width
	for _, v := range s.voices {
		v.standIns = list.Pick(v.standIns, rows)
	}
	for _, part := range s.states() {
		part.Reorder(rows, width)
	}
}

// Rewind implements search.State.
func (s *state) Rewind(counts []int) {
	for _, v := range s.voices {
		for row, count := range counts {
			v.standIns[row] = v.standIns[row][:len(v.standIns[row])-count]
		}
	}
	for _, part := range s.states() {
		part.Rewind(counts)
	}
}

// Tensors implements search.State.
func (s *state) Tensors() (tensors []Tensor) {
	for _, part := range s.states() {
		tensors = append(tensors, part.Tensors()...)
	}
	return tensors
}
