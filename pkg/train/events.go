package train

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// eventLog appends JSON lines, and keeps its first error.
type eventLog struct {
	file *os.File
	size int64
	err  error
}

// openEventLog drops the events past size, whose steps are about to be repeated.
func openEventLog(path string, size int64) (*eventLog, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	log := &eventLog{file: file}
	if info, err := file.Stat(); err == nil {
		log.size = min(size, info.Size())
	}
	log.err = file.Truncate(log.size)
	return log, nil
}

func (e *eventLog) write(event Event) {
	if e.err != nil || e.file == nil {
		return
	}
	var line []byte
	if line, e.err = json.Marshal(event); e.err == nil {
		_, e.err = e.file.Write(append(line, '\n'))
		e.size += int64(len(line) + 1)
	}
}

func (e *eventLog) close() { _ = e.file.Close() } // each write has reported its own error

// ReadEvents reads the log in a job's folder, as far as it is whole.
func ReadEvents(folder string) (events []Event, err error) {
	file, err := os.Open(filepath.Join(folder, EventsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var event Event
		if err := decoder.Decode(&event); err != nil {
			return events, fmt.Errorf("%s is damaged: %w", file.Name(), err)
		}
		events = append(events, event)
	}
	return events, nil
}
