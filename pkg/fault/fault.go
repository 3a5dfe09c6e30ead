// Package fault marks the errors that a user can mend: wrong usage, settings or data.
package fault

import (
	"errors"
	"fmt"

	"github.com/agnivade/levenshtein"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Inputf formats an error in the user's input. It should say where, what, and what to do.
func Inputf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }

// IsInput reports whether err, or an error that it wraps, came from Inputf.
func IsInput(err error) bool { return errors.As(err, new(inputError)) }

// Nearest is the choice that the fewest edits separate from a mistyped word.
func Nearest(word string, choices []string) string {
	nearest, least := "", -1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, choice); least < 0 || distance < least {
			nearest, least = choice, distance
		}
	}
	return nearest
}
