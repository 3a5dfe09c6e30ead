package judge_test

import (
	"fmt"
	"slices"
	"testing"

	"restyle/pkg/corpus"
	"restyle/pkg/judge"
)

func lines(prefix string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}

func TestHeldOutLinesLeaveTrainingAndStayPut(t *testing.T) {
	learnt, judged := judge.HoldOut(lines("a", 1000), 0.1)
	if len(judged) < 70 || len(judged) > 130 || len(learnt)+len(judged) != 1000 || slices.Contains(learnt, judged[0]) {
		t.Errorf("%d lines are learnt and %d judged", len(learnt), len(judged))
	}
	if _, more := judge.HoldOut(lines("a", 2000), 0.1); !slices.Equal(more[:len(judged)], judged) {
		t.Error("more lines moved the old ones")
	}
	if learnt, judged = judge.HoldOut(lines("a", 20), 0.1); len(learnt) != 20 || judged != nil {
		t.Errorf("of twenty lines, %v were taken", judged)
	}
}

func TestBothSidesOfAPairAreLearntOrBothTested(t *testing.T) {
	var rows []corpus.Row
	for _, line := range lines("", 100) {
		rows = append(rows, corpus.Row{Source: "a" + line, References: []string{"b" + line}})
	}
	text := judge.FromRows(corpus.Direction{From: "a", To: "b"}, rows)
	if !text.Enough() || !slices.EqualFunc(text.Tested[0], text.Tested[1], func(a, b string) bool { return a[1:] == b[1:] }) {
		t.Errorf("it tests on %v", text.Tested)
	}
}
