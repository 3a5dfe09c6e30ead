package agent

import (
	"math"

	"restyle/pkg/config"
	"restyle/pkg/fault"
	"restyle/pkg/protect"
	"restyle/pkg/search"
)

// Options say how to rewrite. The zero value is greedy search.
type Options struct {
	search.Options
	Seed uint64 // of sampling
	// DeletionPenalty is in nats for each source word dropped. An unsure model finds dropping a phrase likelier
	// than any one way to reword it, and so would write too little.
	DeletionPenalty float64
	// Strength is how much an agent that is Guided or Phrased prefers what reads like the target style. At 0 its model decides alone.
	Strength   float64
	KeepUnseen bool // never drop or change a word that the model has not seen
	Int8       bool // multiply by a pretrained model's weights in 8 bits
	NoDrafts   bool // have the search read one token a step, which gives the same output more slowly
	Explain    bool // also give each rewrite as a word diff
	Protect    protect.Rules
	Wrapped    bool // a paragraph may run over several lines of a text
	KeepLines  bool // write as many lines as were read, even with an agent that has learnt to add line breaks
	Batch      int  // the most sentences to decode together; 0 suits the device
}

// OptionsFrom gives the options that the settings ask for.
func OptionsFrom(s config.Settings) Options {
	rules, _ := s.Decode.Rules() // the settings have been checked
	return Options{
		Protect: rules,
		Beam:    s.Decode.Beam, NBest: 1, LengthPenalty: s.Decode.LengthPenalty, Temperature: 1,
		Seed:            uint64(s.Seed),
		DeletionPenalty: s.Decode.DeletionPenalty,
		Strength:        s.Decode.Strength,
		KeepUnseen:      s.Decode.KeepUnseen,
		NoDrafts:        !s.Decode.Drafts,
		Int8:            s.Decode.Precision == "int8",
	}
}

// Reranks reports whether a guide or phrasing would choose among a beam's rewrites.
func (o Options) Reranks() bool { return o.Strength > 0 && o.Beam > 1 && !o.Sample }

// Check refuses options that are out of range.
func (o Options) Check() error {
	const widest = 64
	for _, option := range []struct {
		name        string
		value, most float64
	}{
		{"beam", float64(o.Beam), widest}, {"n-best", float64(o.NBest), widest}, {"length-penalty", o.LengthPenalty, 4},
		{"deletion-penalty", o.DeletionPenalty, 10}, {"strength", o.Strength, 10}, {"temperature", o.Temperature, 100}, {"top-k", float64(o.TopK), 1e6}, {"batch", float64(o.Batch), 1e5},
	} {
		if option.value < 0 || option.value > option.most || math.IsNaN(option.value) {
			return fault.Inputf("%s cannot be %v: it runs from 0 to %.0f", option.name, option.value, option.most)
		}
	}
	if o.Sample && o.Temperature < 1e-3 {
		return fault.Inputf("sampling needs a temperature of 0.001 or more")
	}
	return nil
}
