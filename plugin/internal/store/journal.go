package store

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

// Journal returns the journal of this name, which need not be a stored campaign's.
func (db *DB) Journal(id string) campaign.Journal { return journal{db, id} }

type journal struct {
	db *DB
	id string
}

func (j journal) Append(entry campaign.Entry) error {
	body, err := pack(entry)
	if err != nil {
		return err
	}
	return j.db.exec(`INSERT INTO entries (campaign, run, at, body) VALUES (?, ?, ?, ?)`,
		j.id, entry.Trial.Number, time.Now().Unix(), body)
}

func (j journal) Entries() ([]campaign.Entry, error) {
	// Unpacking waits until the one connection is free for other campaigns.
	bodies, err := rows(j.db, func(row scanner) (body []byte, err error) {
		err = row.Scan(&body)
		return body, err
	}, `SELECT body FROM entries WHERE campaign = ? ORDER BY seq`, j.id)
	if err != nil {
		return nil, err
	}
	entries := make([]campaign.Entry, len(bodies))
	for i, body := range bodies {
		if err := unpack(body, &entries[i]); err != nil {
			return nil, fmt.Errorf("entry %d of journal %s in %s is damaged: %w", i+1, j.id, j.db.path, err)
		}
	}
	return entries, nil
}

// RunsSince counts each user's runs that started or ended after a time.
func (db *DB) RunsSince(since time.Time) (map[string]int, error) {
	return db.tally(`SELECT user, count(*) FROM (SELECT DISTINCT campaign, run FROM entries WHERE at > ?)
		JOIN campaigns ON id = campaign GROUP BY user`, since.Unix())
}

func (db *DB) tally(query string, args ...any) (map[string]int, error) {
	counts := map[string]int{}
	_, err := rows(db, func(row scanner) (name string, err error) {
		var n int
		err = row.Scan(&name, &n)
		counts[name] = n
		return name, err
	}, query, args...)
	return counts, err
}

// One of each serves all campaigns, as their tables take megabytes.
var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<30))
	})
)

// pack returns value as JSON in a zstd frame, whose checksum shows damage.
func pack(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	e, err := encoder()
	if err != nil {
		return nil, err
	}
	return e.EncodeAll(plain, nil), nil
}

func unpack(body []byte, value any) error {
	d, err := decoder()
	if err != nil {
		return err
	}
	plain, err := d.DecodeAll(body, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}
