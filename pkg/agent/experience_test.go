package agent

import (
	"testing"

	"restyle/pkg/corpus"
	"restyle/pkg/model"
	"restyle/pkg/text"
)

func lowerCased() experience {
	return experienceOf([]model.Pair{model.NewPair(corpus.Direction{}, "the food in town was bad , so bad .", "")}).ready()
}

func TestCapitalsComeBack(t *testing.T) {
	for source, c := range map[string][2]string{
		"Bad food in McAllen, OK.": {"good food in mcallen, ok.", "Good food in McAllen, OK."},
		"THE FOOD WAS BAD 3rd":     {"the food was very good 3rd", "THE FOOD WAS VERY GOOD 3rd"},
		"Food was BAD":             {"the food was good", "The Food was GOOD"},
	} {
		original := text.Tokenize(source)
		if got := text.Detokenize(recase(original, text.Tokenize(c[0]))); got != c[1] || lowerCased().usual(original) == nil {
			t.Errorf("%s became %s", source, got)
		}
	}
}

func TestStrangeTextAndSenselessRewritesAreKnown(t *testing.T) {
	e := lowerCased()
	for source, want := range map[string]bool{"1.": true, "🙂": true, "Was ist so schön in Wien?": true, "Okonkwo Ltd serves bland food": false, "so bad": false} {
		if e.foreign(text.Tokenize(source)) != want {
			t.Errorf("foreign(%s) is not %v", source, want)
		}
	}
	for c, want := range map[[2]string]bool{
		{"the food was bad", "the food was so so good !!!!"}: true, {"the food was bad", "it was very good very good very good"}: false,
		{"bad bad bad", "good good good"}: true, {"the food was bad", "."}: false, {"la food est vraiment mauvaise", "the food is really bad"}: false,
	} {
		if e.sensible(text.Tokenize(c[0]), text.Tokenize(c[1])) != want {
			t.Errorf("sensible(%q) is not %v", c, want)
		}
	}
}
