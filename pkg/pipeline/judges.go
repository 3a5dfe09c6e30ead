package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"restyle/libtorch"
	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/judge"
	"restyle/pkg/run"
	"restyle/pkg/train"
)

// sharedLabel marks unpaired text of which a share is kept from training, because its style has none for the judge.
const sharedLabel = "shared_with_judge"

// styleText divides what a stage reads of one style into the lines for training and those for the judge. The judge
// gets the style's own judge text, or else a share of its unpaired text, or else its side of dev rows.
func styleText(store run.Store, stage run.Stage, style string, share float64) (learnt, judged []string, err error) {
	sides := map[string][]string{}
	for _, part := range stage.Inputs {
		var lines []string
		var rows []corpus.Row
		switch style {
		case part.Labels["style"]:
			lines, err = read[string](store, part)
		case part.Labels["from"]:
			rows, err = read[corpus.Row](store, part)
			lines = corpus.Sources(rows)
		case part.Labels["to"]:
			rows, err = read[corpus.Row](store, part)
			lines = corpus.Targets(rows)
		}
		if err != nil {
			return nil, nil, err
		}
		if part.Labels[sharedLabel] != "" && lines != nil {
			lines, judged = judge.HoldOut(lines, share)
		}
		sides[part.Role] = append(sides[part.Role], lines...)
	}
	if judged = append(judged, sides[judgeRole]...); judged == nil {
		judged = sides[string(corpus.Dev)]
	}
	return append(sides[unpairedRole], sides[string(corpus.Train)]...), judged, nil
}

// judgeStage describes a task's judge. With pairs and no judge text, it learns from dev.
func (p *planner) judgeStage(t *task) run.Stage {
	stage, styles := run.Stage{Kind: judgeKind, Settings: inFloat32(t.settings.Shaping("judge"))}, t.Styles()
	if !t.unpaired && (t.part(judgePart(t.From)) == nil || t.part(judgePart(t.To)) == nil) {
		return t.stage(judgeKind, stage.Settings, t.own(corpus.Dev))
	}
	for _, style := range styles {
		if own := t.part(judgePart(style)); own != nil {
			stage.Inputs = append(stage.Inputs, own...)
		} else {
			stage.Inputs = slices.Concat(stage.Inputs, t.unpairedText(style), t.earlierDev[style])
		}
	}
	return named(stage, judgeKind, styles)
}

func judgeText(store run.Store, stage run.Stage, s config.Judge) (judge.Text, error) {
	if stage.Labels["from"] != "" {
		rows, err := read[corpus.Row](store, stage.Inputs...)
		return judge.FromRows(directionOf(stage.Labels), rows), err
	}
	var errs [2]error
	lines := map[string][]string{}
	for i, style := range coupleOf(stage.Labels) {
		_, lines[style], errs[i] = styleText(store, stage, style, s.Share)
	}
	return judge.FromLines(coupleOf(stage.Labels), lines), errors.Join(errs[:]...)
}

// trainJudge leaves the folder without a judge if the text is too little.
func (e *execution) trainJudge(ctx context.Context) error {
	t, err := judgeText(e.store, e.Stage, e.settings.Judge)
	if err != nil {
		return err
	}
	j, err := TrainJudge(ctx, e.worker, e.settings.Judge, t)
	if j == nil || err != nil {
		return err
	}
	return j.Save(e.folder)
}

// TrainJudge trains on the calling worker, in seconds and always from the same seed. It gives nil if the text is too little.
func TrainJudge(ctx context.Context, w *libtorch.Worker, s config.Judge, t judge.Text) (j *judge.Judge, err error) {
	if !t.Enough() {
		return nil, nil
	}
	w.Seed(0)
	j = judge.New(w, s, t)
	objective, settings := j.Objective()
	_, err = train.Run(ctx, w, train.Job{Settings: settings}, objective)
	return j, err
}

func loadJudge(w *libtorch.Worker, folder string) (*judge.Judge, error) {
	path := filepath.Join(folder, judge.DescriptionFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, run.Verify(path) // nil unless the stage had one
	}
	return judge.Load(w, folder)
}

// OpenJudge gives the judge of a run's task under some settings, or nil if there is too little text for one.
// It trains the judge if the run does not hold it.
func OpenJudge(ctx context.Context, w *libtorch.Worker, r *run.Run, direction corpus.Direction, s config.Judge) (*judge.Judge, error) {
	p, err := plan(r)
	if err != nil {
		return nil, err
	}
	t := *p.tasks[slices.IndexFunc(p.tasks, func(t *task) bool { return t.Direction == direction })]
	if s == r.Settings.Judge { // the caller chose none, and an added task may have its own
		s = t.settings.Judge
	}
	s.Share, t.cohort = t.settings.Judge.Share, new(*t.cohort) // any other share would hold lines that were trained on
	t.settings.Judge = s
	stage := p.judgeStage(&t).Sealed()
	if r.Store().Has(stage.ID) {
		return loadJudge(w, r.Store().Path(stage.ID))
	}
	text, err := judgeText(r.Store(), stage, s)
	if err != nil {
		return nil, err
	}
	return TrainJudge(ctx, w, s, text)
}
