package rating_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"restyle/pkg/rating"
)

// The answers are made up for the arithmetic. The expected figures are scikit-learn's, SciPy's and NumPy's.
func TestStatistics(t *testing.T) {
	key := rating.Key{Systems: []string{"a", "b"}}
	for i := range 5 {
		key.Samples = append(key.Samples, []string{fmt.Sprint(2 * i), fmt.Sprint(2*i + 1)})
	}
	var raters []rating.Ratings
	for _, answers := range [][]int{{5, 3, 4, 4, 2, 1, 3, 3, 5, 2}, {5, 2, 4, 3, 2, 1, 4, 3, 5, 1}, {4, 3, 4, 4, 2, 2, 3, 3, 5, 2}} {
		raters = append(raters, rating.Ratings{"fluency": {}})
		for id, answer := range answers {
			raters[len(raters)-1]["fluency"][fmt.Sprint(id)] = answer
		}
	}
	two, three := key.Summarise(raters[:2])[0], key.Summarise(raters)[0]
	for got, want := range map[*float64]float64{
		two.Means[0].Mean: 3.9, two.Means[1].Mean: 2.3, two.Tests[0].Difference: -1.6, two.Tests[0].P: 0.056, two.Kappa: 0.5, three.Kappa: 0.4886364,
	} {
		if math.Abs(*got-want) > 1e-6 {
			t.Errorf("got %v, want %v", *got, want)
		}
	}
	if alone, unrated := key.Summarise(raters[:1])[0], key.Summarise(raters)[1]; alone.Kappa != nil || unrated.Means[0].Mean != nil || unrated.Tests[0].P != nil {
		t.Errorf("figures from nothing: %+v, %+v", alone, unrated)
	}
}

func TestASheetIsBlindAndItsKeyFits(t *testing.T) {
	var samples []rating.Sample
	for i := range 40 {
		samples = append(samples, rating.Sample{Source: fmt.Sprint(i), Outputs: []string{fmt.Sprint("a", i), fmt.Sprint("b", i), fmt.Sprint("b", i)}})
	}
	sheet, key := rating.NewSheet([]string{"x", "y", "z"}, samples, rand.New(rand.NewPCG(1, 1)))
	firstIsX := 0
	for n, ids := range key.Samples {
		rows := sheet[1+2*n:][:2]
		x := slices.IndexFunc(rows, func(row []string) bool { return row[0] == ids[0] })
		if firstIsX += 1 - x; rows[x][4] != "a"+rows[x][2] || rows[1-x][0] != ids[1] || ids[1] != ids[2] {
			t.Errorf("the key has %v for %v", ids, rows)
		}
	}
	if len(sheet) != 81 || firstIsX < 10 || firstIsX > 30 || sheet[1][2] == "0" {
		t.Errorf("%d rows, with x first in %d samples, starting at %v", len(sheet), firstIsX, sheet[1])
	}
}

// Every gap is a third, though not to the last bit, and a t-test needs gaps that differ.
func TestEqualGapsHaveNoP(t *testing.T) {
	key := rating.Key{Systems: []string{"a", "b"}, Samples: [][]string{{"1", "2"}, {"3", "4"}}}
	same := rating.Ratings{"fluency": {"1": 1, "2": 1, "3": 4, "4": 4}}
	if test := key.Summarise([]rating.Ratings{same, same, {"fluency": {"1": 1, "2": 2, "3": 4, "4": 5}}})[0].Tests[0]; test.P != nil {
		t.Errorf("p is %v", *test.P)
	}
}
