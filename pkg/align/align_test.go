package align_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"restyle/pkg/align"
)

// telling draws sentences with Zipf's law, and retells each with a third of its words changed.
func telling(seed uint64, count int) (first, second []string) {
	random := rand.New(rand.NewPCG(seed, seed))
	zipf := rand.NewZipf(random, 1.1, 2, 3000)
	for range count {
		var words [2][]string
		for range 6 + random.IntN(20) {
			word := fmt.Sprint("w", zipf.Uint64())
			if words[0] = append(words[0], word); random.IntN(3) == 0 {
				word = fmt.Sprint("w", zipf.Uint64())
			}
			words[1] = append(words[1], word)
		}
		first, second = append(first, strings.Join(words[0], " ")+"."), append(second, strings.Join(words[1], " ")+".")
	}
	return first, second
}

func mustAlign(t *testing.T, first, second []string) []align.Pair {
	pairs, err := align.Align(t.Context(), [2][]align.Unit{align.Lines(first), align.Lines(second)})
	if err != nil {
		t.Fatal(err)
	}
	return pairs
}

func TestMergesGapsAndAMissingChapter(t *testing.T) {
	told, retold := telling(1, 1500)
	var first, second []string
	want := map[[2]string]bool{}
	for i := 0; i < len(told); i++ {
		switch {
		case i%17 == 3 || i > 400 && i < 900:
			first = append(first, told[i])
		case i%19 == 5:
			second = append(second, retold[i])
		case i%23 == 7:
			first, second = append(first, told[i]+" "+told[i+1]), append(second, retold[i], retold[i+1])
			want[[2]string{told[i] + " " + told[i+1], retold[i] + " " + retold[i+1]}] = true
			i++
		default:
			first, second = append(first, told[i]), append(second, retold[i])
			want[[2]string{told[i], retold[i]}] = true
		}
	}
	pairs, right := mustAlign(t, first, second), 0
	for _, pair := range pairs {
		if want[pair.Texts] {
			right++
		}
	}
	if f1 := 2 * float64(right) / float64(len(pairs)+len(want)); f1 < 0.95 {
		t.Errorf("F1 is %.3f", f1)
	}
}

func TestUnrelatedTextsGiveFewPairs(t *testing.T) {
	first, _ := telling(1, 400)
	_, second := telling(2, 300)
	if pairs := mustAlign(t, first, second); len(pairs) > 45 {
		t.Errorf("got %d pairs", len(pairs))
	}
}

func TestVersionsOfVeryDifferentLengthsGiveNoFalsePairs(t *testing.T) {
	first, second := telling(3, 1200)
	for _, sizes := range [][2]int{{1, 1}, {1, 1200}, {1200, 1}, {2, 3}, {5, 1200}} {
		for _, pair := range mustAlign(t, first[:sizes[0]], second[:sizes[1]]) {
			if !slices.Equal(pair.Lines[0], pair.Lines[1]) {
				t.Errorf("%v lines gave %v", sizes, pair)
			}
		}
	}
}

func TestSentencesOfWrappedProse(t *testing.T) {
	lines := []string{
		"Mr. Hale walked down to the harbour before the sun", "was up. \"Is the boat in?\" he asked of the first man",
		"whom he met.", "", "It was not.",
	}
	want := []align.Unit{
		{"Mr. Hale walked down to the harbour before the sun was up.", 1},
		{"\"Is the boat in?\" he asked of the first man whom he met.", 1}, {"It was not.", 5},
	}
	if diff := cmp.Diff(want, align.Sentences(lines)); diff != "" || align.AreSegments(lines) {
		t.Error(diff, align.AreSegments(lines))
	}
}
