package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"restyle/pkg/nn"
)

// The files in a job's folder.
const (
	CheckpointFile = "checkpoint.safetensors"
	EventsFile     = "events.jsonl"
)

// tensors names everything on the device that the next step depends on.
func (l *loop[B]) tensors() map[string]Tensor {
	all := map[string]Tensor{}
	add := func(prefix string, named map[string]Tensor) {
		for name, t := range named {
			all[prefix+"/"+name] = t
		}
	}
	first := 0
	for _, g := range l.groups {
		named := nn.Named("weights/", g.Params, nn.Values(g.Params))
		for prefix, copies := range map[string][]Tensor{"average/": l.average, "best/": l.best} {
			if copies != nil {
				maps.Copy(named, nn.Named(prefix, g.Params, copies[first:]))
			}
		}
		named["loss_total"] = g.lossTotal
		add(g.Name, named)
		add(g.Name+"/optimizer", g.optimizer.State())
		first += len(g.Params)
	}
	return all
}

// save writes one file, so that a kill leaves either the old checkpoint or the new.
func (l *loop[B]) save() error {
	if err := l.checkFinite(); err != nil || l.Folder == "" {
		return err
	}
	l.state.EventBytes = l.events.size
	state, err := json.Marshal(l.state)
	if err != nil {
		return err
	}
	tensors := l.tensors()
	return nn.WriteSafetensors(filepath.Join(l.Folder, CheckpointFile), tensors, map[string]string{"state": string(state), "checksum": checksum(string(state), tensors)})
}

func checksum(state string, tensors map[string]Tensor) string {
	sum := crc32.ChecksumIEEE([]byte(state))
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		sum = crc32.Update(sum, crc32.IEEETable, tensors[name].Bytes())
	}
	return fmt.Sprint(sum)
}

func (l *loop[B]) load(checkpoint *nn.Safetensors, path string) error {
	state, tensors := checkpoint.Metadata["state"], l.tensors()
	if err := checkpoint.AssignTo(tensors); err != nil {
		return err
	}
	// Early releases wrote no checksum.
	if sum, has := checkpoint.Metadata["checksum"]; has && sum != checksum(state, tensors) || json.Unmarshal([]byte(state), &l.state) != nil {
		return fmt.Errorf("%s is damaged: its checksum is wrong", path)
	}
	return nil
}

// restore loads the checkpoint, if there is one, and opens the event log at the same moment.
func (l *loop[B]) restore() error {
	if l.Folder == "" {
		l.events = &eventLog{}
		return nil
	}
	path := filepath.Join(l.Folder, CheckpointFile)
	checkpoint, err := nn.ReadSafetensors(path)
	if err == nil {
		err = l.load(checkpoint, path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: delete %s to train this stage from its start", err, CheckpointFile)
	}
	l.events, err = openEventLog(filepath.Join(l.Folder, EventsFile), l.state.EventBytes)
	return err
}
