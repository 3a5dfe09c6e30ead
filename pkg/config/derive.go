package config

import (
	"cmp"

	"restyle/pkg/hub"
)

// PinKeys are the settings that make a Pin.
var PinKeys = []string{"pretrained", "pretrained_revision", "pretrained_digest"}

// Pin is the pretrained model that the settings name.
func (s Settings) Pin() hub.Pin {
	if s.Pretrained == "auto" && s.Model.IsT5() {
		s.Pretrained = "google/flan-t5-" + s.Model.T5.Size
	} else if s.Pretrained == "auto" {
		s.Pretrained = "google-t5/t5-small"
	}
	return hub.Pin{Name: s.Pretrained, Revision: s.PretrainedRevision, Digest: s.PretrainedDigest}
}

// Pinned is the settings with that pretrained model.
func (s Settings) Pinned(pin hub.Pin) Settings {
	s.Pretrained, s.PretrainedRevision, s.PretrainedDigest = pin.Name, pin.Revision, pin.Digest
	return s
}

// Resolved fills in what depends on the kind of model.
func (s Settings) Resolved() Settings {
	const fromScratch, adapters, allWeights = 0.008, 0.002, 0.0003
	rate := fromScratch
	s.Model.Unit = s.Data.Unit
	if s.Model.NeedsPretrained() {
		s.Model.Pretrained = s.Pin()
	}
	if s.Model.IsT5() {
		if rate, s.Train.Effort = adapters, s.Model.T5.Effort; s.Model.T5.Method == "full" {
			rate = allWeights
		}
	}
	// Decay would erase what a model has been pretrained on, and latent spaces need all that they can hold.
	if s.Train.WeightDecay < 0 && (s.Model.IsT5() || !s.Model.LearnsPairs()) {
		s.Train.WeightDecay = 0
	}
	s.Train.LearningRate = cmp.Or(s.Train.LearningRate, rate)
	return s
}

// HasPartner reports whether copy-aware agents are trained beside those of T5.
func (s Settings) HasPartner() bool { return s.Model.IsT5() && s.Partner.Enabled }

// ForPartner is the default recipe, with these settings' data, routes, sizes and caps.
func (s Settings) ForPartner() Settings {
	usual := Default()
	usual.Train.MaxSteps, usual.Train.MaxTime = s.Train.MaxSteps, s.Train.MaxTime
	s.Model.Kind, s.Model.Dropout, s.Base, s.Train = usual.Model.Kind, usual.Model.Dropout, usual.Base, usual.Train
	return s
}

// Unread lists the keys and sections that say nothing of this kind of model, and so belong in no digest of it.
func (m Model) Unread() []string {
	switch m.Kind {
	case "t5":
		return []string{"model.sttbt"}
	case "sttbt":
		return []string{"model.t5"}
	default:
		return append([]string{"model.t5", "model.sttbt"}, PinKeys...)
	}
}
