package text

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Number writes an integer for people to read: 2,000.
func Number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Count writes a number of things: "1 line", "2,000 lines".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}
