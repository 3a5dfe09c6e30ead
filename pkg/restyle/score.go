package restyle

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/judge"
	"restyle/pkg/metric"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// ScoreFiles scores any system's output against line-aligned files. The source may be empty.
func ScoreFiles(hypotheses string, references []string, source string, options metric.Options) (metric.Scores, error) {
	scores, _, err := Scoring{Hypotheses: hypotheses, References: references, Source: source, Metric: options}.Run(context.Background())
	return scores, err
}

// Scoring is ScoreFiles with a judge.
type Scoring struct {
	Hypotheses string
	References []string
	Source     string
	Metric     metric.Options
	// Judge, if set, is a run, a corpus with a judge/ folder, or such a folder. From may be empty if it is plain.
	Judge, From, To string
	Judges          judge.Pretrained
	Settings        config.Settings // read only for the judges
}

// Run scores the hypotheses and, if there is a source, copying it.
func (s Scoring) Run(ctx context.Context) (system, copying metric.Scores, err error) {
	outputs, rows, err := s.read()
	if err != nil {
		return system, copying, err
	}
	var sources []string
	if s.Source != "" {
		sources = corpus.Sources(rows)
		copying = metric.Score(sources, sources, corpus.References(rows), s.Metric)
	}
	if system = metric.Score(outputs, sources, corpus.References(rows), s.Metric); s.Judge == "" && s.Judges == (judge.Pretrained{}) {
		return system, copying, nil
	}
	choice, err := compute.Choose(s.Settings)
	if err != nil {
		return system, copying, err
	}
	err = choice.Run(func(w *libtorch.Worker) error {
		panel, err := s.Judges.Open(ctx, w)
		if err != nil {
			return err
		}
		j, task, err := s.openJudge(ctx, w)
		if err == nil && j == nil && s.Judge != "" {
			return fault.Inputf("%s has too little text for a judge of %s: it needs about 25 lines of each style", s.Judge, task)
		}
		for scores, lines := range map[*metric.Scores][]string{&system: outputs, &copying: sources} {
			if lines != nil && err == nil {
				j.Assess(scores, task.To, lines, rows)
				err = panel.Assess(ctx, scores, lines, sources)
			}
		}
		return err
	})
	return system, copying, err
}

func (s Scoring) read() (outputs []string, rows []corpus.Row, err error) {
	if err := s.Metric.Check(); err != nil {
		return nil, nil, err
	}
	switch {
	case (s.Judge == "") != (s.To == "") || s.Judge == "" && s.From != "":
		return nil, nil, fault.Inputf("--judge and --to need each other, and --from needs both")
	case s.Judges.Meaning != "" && s.Source == "":
		return nil, nil, fault.Inputf("--meaning needs --src, whose meaning is to be kept")
	case len(s.References) == 0 && s.Source == "" && s.Judge == "" && s.Judges.Fluency == "":
		return nil, nil, fault.Inputf("nothing to score %s against: name --ref, --src, --judge or --fluency", s.Hypotheses)
	}
	paths := append([]string{s.Hypotheses}, s.References...)
	if s.Source != "" {
		paths = append(paths, s.Source)
	}
	columns, err := corpus.ReadAligned(paths)
	if err != nil {
		return nil, nil, err
	} else if len(columns[0]) == 0 {
		return nil, nil, fault.Inputf("%s is empty", s.Hypotheses)
	}
	rows = make([]corpus.Row, len(columns[0]))
	for i := range rows {
		for _, references := range columns[1 : 1+len(s.References)] {
			rows[i].References = append(rows[i].References, references[i])
		}
		if s.Source != "" {
			rows[i].Source = columns[len(columns)-1][i]
		}
	}
	return columns[0], rows, nil
}

func (s Scoring) openJudge(ctx context.Context, w *libtorch.Worker) (j *judge.Judge, task corpus.Direction, err error) {
	if s.Judge == "" {
		return nil, task, nil
	} else if run.Exists(s.Judge) {
		r, err := run.Open(s.Judge)
		if err != nil {
			return nil, task, err
		} else if task, err = corpus.Resolve(r.AllTasks(), s.From, s.To); err != nil {
			return nil, task, err
		}
		if s.Settings.Judge == config.Default().Judge {
			s.Settings.Judge = r.Settings.Judge
		}
		j, err = pipeline.OpenJudge(ctx, w, r, task, s.Settings.Judge)
		return j, task, err
	}
	folder := filepath.Clean(s.Judge)
	if filepath.Base(folder) != corpus.JudgeFolder {
		folder = filepath.Join(folder, corpus.JudgeFolder)
	}
	if _, err := os.Stat(folder); err != nil {
		return nil, task, fault.Inputf("%s is neither a run nor a corpus with a %s/ folder, whose text no system has trained on", s.Judge, corpus.JudgeFolder)
	}
	c, err := corpus.Read([]string{folder}, s.Settings.Data)
	if err != nil {
		return nil, task, err
	} else if len(c.Tasks) == 0 {
		return nil, task, fault.Inputf("%s has only the style %s, and a judge needs two", folder, slices.Collect(maps.Keys(c.Unpaired))[0])
	} else if task, err = corpus.Resolve(corpus.Directions(c.Tasks), s.From, s.To); err != nil {
		return nil, task, err
	}
	j, err = pipeline.TrainJudge(ctx, w, s.Settings.Judge, judge.FromLines(task.Styles(), c.Unpaired))
	return j, task, err
}
