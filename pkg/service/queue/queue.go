// Package queue is the service's state in SQLite: its jobs, their order, and its aliases. One process has it open.
package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"time"

	"maragu.dev/goqite"
	_ "modernc.org/sqlite" // the driver
)

// State is where a job stands.
type State string

// The states.
const (
	Queued    State = "queued"
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Active holds until a job has ended.
func (s State) Active() bool { return s == Queued || s == Running }

// Job is an accepted request.
type Job struct {
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Kind     string          `json:"kind" enum:"train,sweep"`
	State    State           `json:"state" enum:"queued,running,done,failed,cancelled"`
	Priority int             `json:"priority"`
	Starts   int             `json:"starts" doc:"How often its process has been started."`
	Kills    int             `json:"kills" doc:"How often a signal has ended its process since it was submitted or retried."`
	Device   string          `json:"device,omitempty"`
	Error    string          `json:"error,omitempty"`
	Created  time.Time       `json:"created"`
	Started  time.Time       `json:"started,omitzero"`
	Ended    time.Time       `json:"ended,omitzero"`
	Request  json.RawMessage `json:"request"`
}

// migrations take the database from each version to the next. The table goqite has the columns that its library needs.
var migrations = []string{`
	create table goqite (
		id text primary key default (lower(hex(randomblob(16)))), queue text not null, body blob not null, priority integer not null,
		created text not null default (strftime('%Y-%m-%dT%H:%M:%fZ')), timeout text not null, received integer not null default 0
	) strict;
	create table jobs (id integer primary key autoincrement, state text not null, message text not null, job text not null, settings text not null) strict;
	create index jobs_by_state on jobs (state);
	create table promotions (turn integer primary key autoincrement, alias text not null, run text not null) strict;`,
}

// Queue is safe for concurrent use: each change is one transaction, on the only connection.
type Queue struct {
	db    *sql.DB
	order *goqite.Queue
}

// ErrNoJob is an unknown id.
var ErrNoJob = errors.New("there is no such job")

// Open makes or migrates the database, and queues again the jobs that were running, each in its old place.
func Open(path string) (*Queue, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=journal_mode(wal)&_pragma=synchronous(full)"}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// A job's lease never runs out, because only this process takes jobs, and it hands them back itself.
	q := &Queue{db, goqite.New(goqite.NewOpts{DB: db, Name: "jobs", MaxReceive: math.MaxInt32, Timeout: math.MaxInt64})}
	err = q.transact(migrate)
	var running []Job
	if err == nil {
		running, err = q.List(Running, math.MaxInt32)
	}
	for i := 0; i < len(running) && err == nil; i++ {
		_, err = q.Change(running[i].ID, func(job *Job) error {
			job.State = Queued
			return nil
		})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return q, nil
}

func migrate(tx *sql.Tx) error {
	var version int
	if err := tx.QueryRow("pragma user_version").Scan(&version); err != nil {
		return err
	} else if version > len(migrations) {
		return fmt.Errorf("it has the format %d, and this restyle reads up to %d: upgrade restyle", version, len(migrations))
	}
	for i := version; i < len(migrations); i++ {
		if _, err := tx.Exec(fmt.Sprintf("%s pragma user_version = %d", migrations[i], i+1)); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the database.
func (q *Queue) Close() error { return q.db.Close() }

// Check reports whether the database can be read.
func (q *Queue) Check(ctx context.Context) error {
	return q.db.QueryRowContext(ctx, "pragma user_version").Scan(new(int))
}

func (q *Queue) transact(body func(*sql.Tx) error) error {
	tx, err := q.db.Begin()
	if err != nil {
		return err
	}
	if err := body(tx); err != nil {
		_ = tx.Rollback() // body's error is the one to tell
		return err
	}
	return tx.Commit()
}

// Add queues a job with the document of its settings. Once it returns, the job outlasts any crash.
func (q *Queue) Add(job Job, settings []byte) (added Job, err error) {
	err = q.transact(func(tx *sql.Tx) error {
		if err := tx.QueryRow("insert into jobs (state, message, job, settings) values ('', '', '{}', ?) returning id", string(settings)).Scan(&job.ID); err != nil {
			return err
		}
		job.State, job.Created = Queued, time.Now()
		added, err = q.change(tx, job.ID, func(stored *Job) error {
			*stored = job
			return nil
		})
		return err
	})
	return added, err
}

// Take starts the first of the queued jobs of the highest priority, if there is any, and gives its settings too.
func (q *Queue) Take(device string) (job *Job, settings []byte, err error) {
	err = q.transact(func(tx *sql.Tx) error {
		message, err := q.order.ReceiveTx(context.Background(), tx)
		if message == nil {
			return err
		}
		taken, err := q.change(tx, string(message.Body), func(job *Job) error {
			job.State, job.Starts, job.Device, job.Started = Running, job.Starts+1, device, time.Now()
			return nil
		})
		job = &taken
		return errors.Join(err, tx.QueryRow("select settings from jobs where id = ?", taken.ID).Scan(&settings))
	})
	return job, settings, err
}

// Change alters a job, unless alter fails, and keeps its place in the queue in step with its state.
func (q *Queue) Change(id string, alter func(*Job) error) (job Job, err error) {
	err = q.transact(func(tx *sql.Tx) error {
		job, err = q.change(tx, id, alter)
		return err
	})
	return job, err
}

func (q *Queue) change(tx *sql.Tx, id string, alter func(*Job) error) (job Job, err error) {
	ctx, message := context.Background(), goqite.ID("")
	if job, err = scan(tx.QueryRow("select job, message from jobs where id = ?", id), &message); err != nil {
		return job, err
	}
	before := job.State
	if err := alter(&job); err != nil {
		return job, err
	}
	switch {
	case job.State == Queued && before == Running:
		err = q.order.ExtendTx(ctx, tx, message, 0)
	case job.State == Queued && !before.Active():
		job.Ended = time.Time{}
		message, err = q.order.SendAndGetIDTx(ctx, tx, goqite.Message{Body: []byte(job.ID), Priority: job.Priority})
	case !job.State.Active() && before.Active():
		job.Ended, err = time.Now(), q.order.DeleteTx(ctx, tx, message)
	}
	if err != nil {
		return job, err
	}
	document, err := json.Marshal(job)
	if err == nil {
		_, err = tx.Exec("update jobs set state = ?, message = ?, job = ? where id = ?", job.State, message, string(document), id)
	}
	return job, err
}

func scan(row interface{ Scan(...any) error }, more ...any) (job Job, err error) {
	var document []byte
	if err := row.Scan(append([]any{&document}, more...)...); errors.Is(err, sql.ErrNoRows) {
		return job, ErrNoJob
	} else if err != nil {
		return job, err
	}
	err = json.Unmarshal(document, &job)
	return job, err
}

// Get reads a job.
func (q *Queue) Get(id string) (Job, error) {
	return scan(q.db.QueryRow("select job from jobs where id = ?", id))
}

// Delete forgets a job that has ended.
func (q *Queue) Delete(id string) error {
	_, err := q.db.Exec("delete from jobs where id = ? and state not in (?, ?)", id, Queued, Running)
	return err
}

// List gives the latest jobs in a state, or with none in any, newest first.
func (q *Queue) List(state State, limit int) ([]Job, error) {
	rows, err := q.db.Query("select job from jobs where ?1 in (state, '') order by id desc limit ?2", state, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	jobs := []Job{}
	for rows.Next() {
		job, err := scan(rows)
		if jobs = append(jobs, job); err != nil {
			return nil, err
		}
	}
	return jobs, rows.Err()
}

// Count is the number of jobs in a state.
func (q *Queue) Count(state State) (count int, err error) {
	err = q.db.QueryRow("select count(*) from jobs where state = ?", state).Scan(&count)
	return count, err
}
