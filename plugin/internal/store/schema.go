package store

import (
	"database/sql"
	"errors"
	"fmt"
)

// migrations[i] takes the schema from version i to i+1. A released entry is
// never changed: append another, and freeze an example in testdata/formats.
var migrations = []string{`
CREATE TABLE campaigns (
	seq       INTEGER PRIMARY KEY,
	id        TEXT NOT NULL UNIQUE,
	state     TEXT NOT NULL,
	user      TEXT NOT NULL,
	sha256    TEXT NOT NULL,
	replay_of TEXT NOT NULL,
	task_id   INTEGER,
	task_key  TEXT UNIQUE,
	body      TEXT NOT NULL
);
CREATE INDEX campaigns_by_state ON campaigns (state);
CREATE INDEX campaigns_by_task ON campaigns (task_id);
CREATE TABLE entries (
	seq      INTEGER PRIMARY KEY,
	campaign TEXT NOT NULL,
	run      INTEGER NOT NULL,
	at       INTEGER NOT NULL,
	user     TEXT,
	body     BLOB NOT NULL
);
CREATE INDEX entries_by_campaign ON entries (campaign);
CREATE INDEX entries_by_time ON entries (at, user, campaign, run);
CREATE TABLE results (campaign TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE samples (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE seen_tasks (task_key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE marks (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
`}

// applicationID is "mpth", by which we know a database for ours.
const applicationID = 0x6d707468

// migrate takes all its steps in one transaction, so a failed upgrade leaves a
// database that the old release still opens.
func (db *DB) migrate(steps []string) error {
	return db.write(func(tx *sql.Tx) error {
		var application, version, objects int
		err := tx.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
			FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
		switch {
		case err != nil:
			return err
		case version < 0 || application != applicationID && objects+version > 0:
			return errors.New("it is another program's database")
		case version > len(steps):
			return fmt.Errorf("its schema is version %d, and this release knows up to %d; upgrade multipath", version, len(steps))
		case version == len(steps):
			return nil
		}
		for i, step := range steps[version:] {
			if _, err := tx.Exec(step); err != nil {
				return fmt.Errorf("upgrading to schema %d: %w", version+i+1, err)
			}
		}
		_, err = tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
		return err
	})
}
