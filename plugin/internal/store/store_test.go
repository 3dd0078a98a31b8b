package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// fresh opens a database under a name that would break a careless URL.
func fresh(t *testing.T) *DB {
	t.Helper()
	return open(t, filepath.Join(t.TempDir(), "a ?b#c%41", "state.db"))
}

func add(t *testing.T, db *DB, c Campaign, sample []byte) *Campaign {
	t.Helper()
	added, err := db.Add(&c, sample)
	require.NoError(t, err)
	require.True(t, added)
	return &c
}

func ended(run int, stdout string) campaign.Entry {
	return campaign.Entry{Trial: runner.Trial{Number: run}, Ended: true, Trace: &feedback.Trace{Stdout: stdout}}
}

func TestCloseUnlocksThoughAChildHasTheLocksFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	db, err := Open(path)
	require.NoError(t, err)
	inherited, err := syscall.Dup(int(db.lock.Fd()))
	require.NoError(t, err)
	defer syscall.Close(inherited)
	require.NoError(t, db.Close())

	db, err = Open(path)
	require.NoError(t, err)
	assert.NoError(t, db.Close())
}

func TestJournalSurvivesAndIsCompressed(t *testing.T) {
	db := fresh(t)
	long := strings.Repeat("the same line\n", 50_000)
	require.NoError(t, db.Journal("a").Append(ended(1, long)))
	require.NoError(t, db.Journal("b").Append(ended(1, "other")))
	require.NoError(t, db.Journal("a").Append(ended(2, "last")))
	require.NoError(t, db.Close())

	info, err := os.Stat(db.path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(len(long)/4))
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	entries, err := open(t, db.path).Journal("a").Entries()
	require.NoError(t, err)
	require.Len(t, entries, 2)
	assert.Equal(t, long, entries[0].Trace.Stdout)
	assert.Equal(t, "last", entries[1].Trace.Stdout)
}

func TestDamagedEntryIsNamed(t *testing.T) {
	db := fresh(t)
	require.NoError(t, db.Journal("a").Append(ended(1, "x")))
	require.NoError(t, db.exec(`UPDATE entries SET body = substr(body, 1, length(body) - 1)`))
	_, err := db.Journal("a").Entries()
	assert.ErrorContains(t, err, "entry 1 of journal a")
}

func TestOneProcessAtATime(t *testing.T) {
	db := fresh(t)
	_, err := Open(db.path)
	require.ErrorContains(t, err, "another multipath is using")
	require.NoError(t, db.Close())
	open(t, db.path)
}

func TestStrangeDatabasesAreRefused(t *testing.T) {
	for change, want := range map[string]string{
		`PRAGMA user_version = 99`:  "version 99, and this release knows up to 1; upgrade",
		`PRAGMA application_id = 7`: "another program's database",
	} {
		db := fresh(t)
		require.NoError(t, db.exec(change))
		require.NoError(t, db.Close())
		_, err := Open(db.path)
		require.ErrorContains(t, err, want)
	}
	path := filepath.Join(t.TempDir(), "notes.db")
	text := []byte(strings.Repeat("not a database\n", 100))
	require.NoError(t, os.WriteFile(path, text, 0o600))
	_, err := Open(path)
	require.ErrorContains(t, err, "cannot use "+path)
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, after)
}

func TestUpgradeIsWholeOrNotAtAll(t *testing.T) {
	db := fresh(t)
	c := add(t, db, Campaign{State: Queued}, nil)
	next := append(slices.Clone(migrations), `ALTER TABLE campaigns ADD COLUMN colour TEXT`)
	require.ErrorContains(t, db.migrate(append(slices.Clone(next), `NONSENSE`)), fmt.Sprint("upgrading to schema ", len(next)+1))
	require.Error(t, db.exec(`SELECT colour FROM campaigns`))

	require.NoError(t, db.migrate(next))
	require.NoError(t, db.migrate(next), "a step must not run twice")
	require.NoError(t, db.exec(`SELECT colour FROM campaigns`))
	_, err := db.Campaign(c.ID)
	assert.NoError(t, err)
}

func TestFullDiskLosesNothing(t *testing.T) {
	db := fresh(t)
	require.NoError(t, db.Journal("a").Append(ended(1, "kept")))
	require.NoError(t, db.exec(`PRAGMA max_page_count = 1`))
	large := make([]byte, 1<<20)
	_, _ = rand.Read(large)

	err := db.Journal("a").Append(ended(2, fmt.Sprintf("%x", large)))
	require.ErrorIs(t, err, ErrDisk)
	require.ErrorContains(t, err, "make room for "+db.path)
	added, err := db.Add(&Campaign{Task: &capeclient.Task{ID: 1}}, large)
	require.ErrorIs(t, err, ErrDisk)
	assert.False(t, added)

	require.NoError(t, db.exec(`PRAGMA max_page_count = 100000`))
	add(t, db, Campaign{Task: &capeclient.Task{ID: 1}}, large)
	entries, err := db.Journal("a").Entries()
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestATaskHasOneCampaign(t *testing.T) {
	db := fresh(t)
	task := capeclient.Task{ID: 4, SHA256: "aa", AddedOn: time.Unix(1000, 0).UTC()}
	first := add(t, db, Campaign{Task: &task, User: "first"}, nil)
	second := &Campaign{Task: &task, User: "second"}
	added, err := db.Add(second, nil)
	require.NoError(t, err)
	assert.False(t, added)
	assert.Equal(t, first, second)

	reused := task
	reused.AddedOn = task.AddedOn.Add(time.Second)
	newer := add(t, db, Campaign{Task: &reused}, nil)
	add(t, db, Campaign{Task: &task, ReplayOf: first.ID}, nil)
	listed, err := db.List(Filter{TaskID: 4})
	require.NoError(t, err)
	assert.Equal(t, []*Campaign{newer, first}, listed)
}

func TestRefusedUpdateStoresNothing(t *testing.T) {
	db := fresh(t)
	c := add(t, db, Campaign{State: Queued}, nil)
	refusal := errors.New("no")
	_, err := db.Update(c.ID, "result", func(c *Campaign) error {
		c.State = Failed
		return refusal
	})
	require.ErrorIs(t, err, refusal)
	after, err := db.Campaign(c.ID)
	require.NoError(t, err)
	assert.Equal(t, c, after)
	assert.ErrorIs(t, db.Result(c.ID, new(string)), ErrNotFound)
}

func TestDeleteKeepsASharedSample(t *testing.T) {
	db := fresh(t)
	sample := campaign.SampleInfo{SHA256: "aa"}
	one := add(t, db, Campaign{Sample: sample, Task: &capeclient.Task{ID: 1}}, []byte("MZ"))
	two := add(t, db, Campaign{Sample: sample}, []byte("MZ"))
	replay := add(t, db, Campaign{Sample: sample, ReplayOf: one.ID}, nil)
	require.NoError(t, db.Journal(replay.ID).Append(ended(1, "")))

	require.NoError(t, db.Delete(one.ID))
	_, err := db.Campaign(replay.ID)
	require.ErrorIs(t, err, ErrNotFound)
	entries, err := db.Journal(replay.ID).Entries()
	require.NoError(t, err)
	assert.Empty(t, entries)
	seen, err := db.Seen(one.TaskKey())
	require.NoError(t, err)
	assert.True(t, seen)
	_, err = db.Sample("aa")
	require.NoError(t, err)

	require.NoError(t, db.Delete(two.ID))
	_, err = db.Sample("aa")
	assert.ErrorIs(t, err, ErrNotFound)
}
