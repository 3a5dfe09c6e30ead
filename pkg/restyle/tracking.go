package restyle

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"restyle/pkg/pipeline"
	"restyle/pkg/run"
	"restyle/pkg/track"
	"restyle/pkg/train"
)

// tracker shows a run's events to its caller, to TensorBoard and to MLflow.
type tracker struct {
	Training
	board  *track.TensorBoard // these may be nil
	mlflow *track.MLflow
}

func (t Training) track(r *run.Run) *tracker {
	tr, s := &tracker{Training: t}, t.Settings.Tracking
	if s.TensorBoard {
		tr.board = &track.TensorBoard{Path: filepath.Join(r.Folder, "tensorboard")}
	}
	address := cmp.Or(s.MLflow, os.Getenv("MLFLOW_TRACKING_URI"))
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		tr.mlflow = &track.MLflow{
			Address: address, Experiment: cmp.Or(s.Experiment, os.Getenv("MLFLOW_EXPERIMENT_NAME"), "restyle"), ID: r.ID,
			Name: cmp.Or(s.Name, filepath.Base(r.Folder)), Params: r.Settings.Shaping(), Warn: func(err error) { t.Log.Warn(err.Error()) },
		}
		tr.mlflow.Start()
	} else if address != "" {
		t.Log.Warn("not tracking with MLflow: its address must start with http:// or https://")
	}
	return tr
}

func (t *tracker) observe(stage string, event train.Event) {
	if t.Observe != nil {
		t.Observe(stage, event)
	}
	if t.mlflow != nil {
		t.mlflow.Log(track.Scalars(stage, event)...)
	}
	if t.board != nil {
		if err := t.board.Observe(stage, event); err != nil {
			t.Log.Warn("no longer writing TensorBoard's files", zap.Error(err))
			t.board = nil
		}
	}
}

// end logs each task's final scores on dev.
func (t *tracker) end(ctx context.Context, selections []pipeline.Selection, err error) {
	if t.mlflow == nil {
		return
	}
	for _, s := range selections {
		for name, score := range map[string]*float64{"dev_bleu": s.Final.BLEU, "copy_dev_bleu": s.CopyBLEU, "dev_accuracy": s.Judged().Accuracy} {
			if score != nil {
				t.mlflow.Log(track.Scalar{Stage: s.String(), Name: name, Value: *score, Time: time.Now()})
			}
		}
	}
	switch {
	case err == nil:
		t.mlflow.End("FINISHED")
	case ctx.Err() != nil:
		t.mlflow.End("KILLED")
	default:
		t.mlflow.End("FAILED")
	}
}
