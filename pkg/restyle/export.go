package restyle

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"restyle/pkg/fault"
	"restyle/pkg/pipeline"
)

// Export writes a task's T5 agent into a new or empty folder: as a PEFT adapter or, if it was fine-tuned in full, as a
// Transformers model. Of a mixture or a combination it writes the task's own agent.
func (r *Run) Export(from, to, folder string) error {
	task, err := r.Resolve(from, to)
	if err != nil {
		return err
	}
	selection := r.selection(task)
	system, err := selection.Named(cmp.Or(r.system, Final))
	if err != nil {
		return err
	}
	if system.Name == pipeline.PartnerSystem && cmp.Or(r.system, Final) == Final { // which beat the agent that it is a partner to
		system = selection.Systems[slices.IndexFunc(selection.Systems, func(s pipeline.System) bool { return s.Name == pipeline.CombinedSystem })]
	}
	if entries, err := os.ReadDir(folder); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Inputf("%s exists: choose a new or empty folder with -o", folder)
	}
	return r.worker.Do(func() error {
		a, err := r.loader.Leader(system.Stage)
		if err != nil {
			return err
		} else if !a.Pretrained() {
			return fault.Inputf("the system %s of %s is a %s model, and only those of the t5 preset can be exported", system.Name, task, a.Settings.Kind)
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return fault.Inputf("cannot make the folder: %w", err)
		}
		return a.Export(folder, task)
	})
}
