package corpus

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"restyle/pkg/text"
)

// Fingerprint identifies a text whatever its spacing, case and Unicode composition.
type Fingerprint uint64

// FingerprintOf hashes a text.
func FingerprintOf(line string) Fingerprint {
	sum := sha256.Sum256([]byte(text.Fold(strings.Join(strings.Fields(line), " "))))
	return Fingerprint(binary.BigEndian.Uint64(sum[:]))
}

// Position spreads texts evenly over [0, 1).
func (f Fingerprint) Position() float64 { return float64(f>>11) / (1 << 53) }

// Sides fingerprints the source, then the references.
func (r Row) Sides() []Fingerprint {
	sides := []Fingerprint{FingerprintOf(r.Source)}
	for _, reference := range r.References {
		sides = append(sides, FingerprintOf(reference))
	}
	return sides
}
