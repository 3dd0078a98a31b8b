// Package outdir keeps the folder of `multipath run --out` to one campaign,
// which can then be taken up again.
package outdir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/store"
)

const (
	databaseFile = "journal.db"
	claimMark    = "run"
)

// A Claim says which campaign a folder holds.
type Claim struct {
	Sample campaign.SampleInfo `json:"sample"`
	// Settings are those that cannot change half way, by their flags.
	Settings map[string]string `json:"settings"`
}

// A Dir is an open folder. One process at a time can have it.
type Dir struct {
	// Campaign is the id of the campaign, the same each time it goes on.
	Campaign string
	Journal  campaign.Journal
	// Runs counts the runs that were made before.
	Runs int

	db *store.DB
	// made is the path of the folder, if Open made it.
	made string
}

type storedClaim struct {
	Claim
	Campaign string `json:"campaign"`
}

// Open makes the folder, or takes up the campaign in it. It refuses a folder
// that holds the work of any other.
func Open(path string, claim Claim) (*Dir, error) {
	for _, name := range []string{"result.json", "report.html", "policies/1.json"} {
		if exists(path, name) && !exists(path, databaseFile) {
			return nil, fmt.Errorf("%s holds a %s that would be overwritten, and cannot be continued without %s; %s", path, name, databaseFile, wayOut)
		}
	}
	d := &Dir{}
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		d.made = path
	}
	db, err := store.Open(filepath.Join(path, databaseFile))
	if err != nil {
		return nil, fmt.Errorf("cannot write the result to %s: %w", path, err)
	}
	d.db = db
	if err := d.claim(path, claim); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	d.Journal = db.Journal(d.Campaign)
	return d, nil
}

const wayOut = "choose another --out, or delete the folder"

func (d *Dir) claim(path string, claim Claim) error {
	mark, err := d.db.Mark(claimMark)
	if err != nil {
		return err
	}
	if mark != "" {
		var earlier storedClaim
		if err := json.Unmarshal([]byte(mark), &earlier); err != nil {
			return fmt.Errorf("%s in %s is damaged: %w", databaseFile, path, err)
		}
		entries, err := d.db.Journal(earlier.Campaign).Entries()
		if err != nil {
			return err
		}
		difference := earlier.differsFrom(claim)
		shown := slices.ContainsFunc(entries, func(e campaign.Entry) bool { return e.Trace != nil })
		underWay := len(entries) > 0 && !entries[len(entries)-1].Ended
		// A campaign that never got a run through, as with a mistyped URL, gives way.
		if shown && difference != "" {
			return fmt.Errorf("%s holds a campaign %s; %s", path, difference, wayOut)
		}
		if difference == "" && (shown || underWay) {
			d.Campaign = earlier.Campaign
			d.Runs = len(slices.DeleteFunc(entries, func(e campaign.Entry) bool { return !e.Ended }))
			return nil
		}
	}
	d.Campaign = NewID()
	text, err := json.Marshal(storedClaim{claim, d.Campaign})
	if err != nil {
		return err
	}
	return d.db.SetMark(claimMark, string(text))
}

func (c Claim) differsFrom(other Claim) string {
	if c.Sample.SHA256 != other.Sample.SHA256 {
		return fmt.Sprintf("on another sample, %q", c.Sample.Name)
	}
	for _, flag := range slices.Sorted(maps.Keys(c.Settings)) {
		if c.Settings[flag] != other.Settings[flag] {
			return fmt.Sprintf("with --%s %.80q, not %.80q", flag, c.Settings[flag], other.Settings[flag])
		}
	}
	return ""
}

// NewID returns an id that no other campaign on a CAPE has.
func NewID() string {
	return strings.ToLower(rand.Text()[:16])
}

// Close lets another process open the folder. A new one in which no run was
// started is taken away again.
func (d *Dir) Close() error {
	entries, err := d.Journal.Entries()
	if err = errors.Join(err, d.db.Close()); err != nil || d.made == "" || len(entries) > 0 {
		return err
	}
	database := filepath.Join(d.made, databaseFile)
	return errors.Join(os.Remove(database), os.Remove(database+".lock"), os.Remove(d.made))
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
