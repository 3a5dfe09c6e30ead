package restyle

import (
	"context"
	"os"

	"restyle/pkg/agent"
	"restyle/pkg/hub"
	"restyle/pkg/model/t5"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// Memory estimates the bytes that an opened run takes once all its systems are loaded, less those of a large batch.
func Memory(folder string) (bytes int64, err error) {
	const own, copies = 64 << 20, 3 // a weight is held as it is, and packed, and perhaps merged
	r, err := run.Open(folder)
	if err != nil {
		return 0, err
	}
	var files []string
	for _, stage := range r.Stages {
		for _, input := range stage.Reads(pipeline.SystemRole) {
			files = append(files, r.Store().Path(input.Stage, agent.WeightsFile), r.Store().Path(input.Stage, agent.PhrasingFile))
		}
	}
	for _, cohort := range r.Cohorts() {
		if settings, err := r.Settings.With(folder, cohort.Settings); err == nil && settings.Model.NeedsPretrained() {
			base, err := hub.Open(context.Background(), settings.Pin(), t5.Architecture)
			if err != nil {
				return 0, err
			}
			files = append(files, base.Weights...)
		}
	}
	counted := map[string]bool{}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && !counted[file] {
			bytes, counted[file] = bytes+copies*info.Size(), true
		}
	}
	return own + bytes, nil
}
