package search

// Drafts have a search guess the next tokens from each request's Source, and read them in one step. They change no
// output. Sampling has none.
type Drafts struct {
	Ahead int // the most tokens to guess
	// Rows is the most that a step is to read. A step with few waits on memory or on launches, so further rows cost next
	// to nothing; past that, each wrong guess costs as much as a right one saves.
	Rows int
}

// In gives the options with these drafts.
func (d Drafts) In(o Options) Options {
	o.drafts = d
	return o
}

func (d Drafts) length(rows int) int { return max(0, min(d.Ahead, d.Rows/rows-1)) }

// draft lists what each row is to read: its live path, and then that with each token of a draft in turn.
func draft(active []*sentence, length int) (rows [][]*path) {
	for _, s := range active {
		for i, p := range s.live {
			row := []*path{p}
			if length > 0 {
				for t, token := range s.Habits.propose(&s.places[i], p.tokens(), length) {
					row = append(row, row[t].then(token, 0, len(rows)))
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// followPlaces gives each live path the place of the one that it continues. The sentence's rows began at first.
func (s *sentence) followPlaces(first int) {
	if old := s.places; old != nil {
		s.places = make([]place, len(s.live))
		for i, p := range s.live {
			s.places[i] = old[p.row-first]
		}
	}
}
