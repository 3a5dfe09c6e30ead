package model

import (
	"restyle/libtorch"
	"restyle/pkg/corpus"
	"restyle/pkg/nn"
)

// Slots are the names under which a model knows two styles that it learns without pairs. All such couples share
// them, so that a new one inherits what a base has learnt. No style's own name has a line break.
var Slots = [2]string{"\nfirst", "\nsecond"}

// Towards is the direction that leads to a slot from the other.
func Towards(slot int) corpus.Direction {
	return corpus.Direction{From: Slots[1-slot], To: Slots[slot]}
}

// Within is the direction of a sentence that is paired with itself.
func Within(slot int) corpus.Direction { return corpus.Direction{From: Slots[slot], To: Slots[slot]} }

// Slotted is a direction as a model with slots knows it. Styles take the slots in the order of their names.
func Slotted(d corpus.Direction) corpus.Direction {
	if d.From < d.To {
		return Towards(1)
	}
	return Towards(0)
}

// SlotOf numbers a slot. Any other name counts as the first.
func SlotOf(name string) int {
	if name == Slots[1] {
		return 1
	}
	return 0
}

// Game is a Model that trains against adversaries, on sentences that are paired with themselves.
type Game interface {
	// Adversaries lists the parameters that descend the second loss. All others that are trained descend the first.
	Adversaries() []*nn.Param
}

// GameBatch is what a Game prepares.
type GameBatch interface {
	// Losses gives the model's and its adversaries', each summed over the batch.
	Losses() (own, adversaries libtorch.Tensor)
}

// Settler is a Model that also keeps statistics of its training text.
type Settler interface {
	// Statistics lists the parameters that hold them, which no gradient changes.
	Statistics() []*nn.Param
	// Settle works them out for the current weights.
	Settle(examples []Pair)
}

// Disentangler is a Model with a space for style and one for content.
type Disentangler interface {
	// Spaces places the source of each rewrite in both, as [pairs, width].
	Spaces(rewrites []Pair) (style, content libtorch.Tensor)
}
