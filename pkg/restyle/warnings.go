package restyle

import (
	"fmt"

	"restyle/pkg/pipeline"
)

// warnings says what dev shows to be wrong with a task's final system, or cannot show.
func warnings(s pipeline.Selection) (all []string) {
	const chance, leastGain = 60, 3 // percent
	if s.NoBetterThanCopying() {
		all = append(all, "the model does not beat copying the input on dev: it needs more or cleaner pairs, or more steps")
	} else if s.CopyBLEU == nil && !s.Unpaired {
		all = append(all, "dev has no references, so it is not known whether the model beats copying the input")
	}
	final, copying := s.Judged(), s.Verdict.Copy
	unjudged := final.Accuracy == nil || copying.Accuracy == nil
	if unjudged && s.Unpaired {
		all = append(all, "there is too little text for a judge, so it is not known how far the model moves the style")
	} else if !unjudged && *final.JudgeAccuracy < chance {
		all = append(all, fmt.Sprintf("the judge cannot tell the styles apart (it gets %.0f%% of real text right), so accuracy means little: "+
			"give it more text in judge/, or check that the styles differ", *final.JudgeAccuracy))
	}
	// With pairs, BLEU says more than a judge that is guessing.
	if !unjudged && (s.Unpaired || *final.JudgeAccuracy >= chance) && *final.Accuracy < *copying.Accuracy+leastGain {
		all = append(all, fmt.Sprintf("the model moves the style no more than copying does (accuracy %.0f%% against %.0f%%): it needs more text", *final.Accuracy, *copying.Accuracy))
	} else if unjudged && final.Unchanged != nil && *final.Unchanged > 100-leastGain {
		all = append(all, "the model moves the style no more than copying does (it leaves dev unchanged): it needs more text")
	}
	return all
}
