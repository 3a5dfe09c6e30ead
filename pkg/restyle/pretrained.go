package restyle

import (
	"cmp"
	"context"

	"go.uber.org/zap"

	"restyle/libtorch"
	"restyle/pkg/compute"
	"restyle/pkg/config"
	"restyle/pkg/hub"
	"restyle/pkg/model/t5"
	"restyle/pkg/run"
)

// pin fetches and checks the pretrained model that the settings need, if any, and records which it is. A run that
// has begun keeps to the revision that it began with.
func (t Training) pin(ctx context.Context, s config.Settings) (config.Settings, error) {
	if !s.Model.NeedsPretrained() {
		return s, nil
	}
	pin := s.Pin()
	if begun, err := run.Open(t.Folder); err == nil && begun.Settings.Pretrained == pin.Name {
		pin.Revision = cmp.Or(pin.Revision, begun.Settings.PretrainedRevision)
	}
	err := compute.Choice{Device: libtorch.CPU, Threads: 1}.Run(func(w *libtorch.Worker) error {
		base, err := t5.Open(hub.Announcing(ctx, t.announceDownload), w, pin)
		if err == nil {
			s = s.Pinned(base.Pin)
		}
		return err
	})
	return s, err
}

func (t Training) announceDownload(file string, bytes int64) {
	t.Log.Info("downloading", zap.String("file", file), zap.Int64("megabytes", bytes/1e6))
}

// relocate opens the run's pretrained model from the place that the settings now name, so that its agents find it there.
func (r *Run) relocate() error {
	pin := r.settings.Pin()
	if r.settings.Pretrained == r.run.Settings.Pretrained {
		return nil
	}
	for _, cohort := range r.run.Cohorts() {
		if pin.Digest, _ = cohort.Settings["pretrained_digest"].(string); pin.Digest != "" {
			return r.worker.Do(func() error {
				_, err := t5.Open(context.Background(), r.worker, pin)
				return err
			})
		}
	}
	return nil
}
