package executor

import (
	"errors"

	"github.com/gofrs/flock"

	"restyle/pkg/fault"
	"restyle/pkg/run"
)

// A store keeps what its jobs and their submitters tell each other in this folder, under each stage's ID.
const (
	jobsFolder                                  = ".jobs"
	descriptionSuffix, failureSuffix, logSuffix = ".json", ".failed", ".log"
)

func (c Cluster) file(id, suffix string) string { return c.Store.Path(jobsFolder, id+suffix) }

func (c Cluster) lock(name string) *flock.Flock {
	return flock.New(c.Store.Path(jobsFolder, name), flock.SetPermissions(0o666))
}

type failureRecord struct {
	Message string `json:"message"`
	Input   bool   `json:"input"`
}

// WriteFailure is how a job tells its submitter that its stage failed, and was not just stopped.
func WriteFailure(path string, failure error) error {
	return run.WriteJSON(path, failureRecord{failure.Error(), fault.IsInput(failure)})
}

// readFailure is nil if there is no record.
func readFailure(path string) (failure error) {
	var record failureRecord
	if recorded := run.ReadJSON(path, &record) == nil; recorded && record.Input {
		return fault.Inputf("%s", record.Message)
	} else if recorded {
		return errors.New(record.Message)
	}
	return nil
}
