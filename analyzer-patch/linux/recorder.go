package supervisor

import (
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

const (
	maxTraceBytes = 16 << 20
	// Past maxSubjects a site records no more, which keeps room for new sites.
	// A script has one site for everything.
	maxSubjects       = 256
	maxScriptSubjects = 4096
	maxItems          = 512
)

// A recorder writes each record at once, so that a run that is cut off keeps it.
type recorder struct {
	file       *os.File
	size       int
	overflowed bool
	seen       map[event]bool
	subjects   map[event]int
}

// An event is recorded once.
type event struct {
	site          policy.Site
	what, subject string
}

func newRecorder(path string) (*recorder, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &recorder{file: file, seen: map[event]bool{}, subjects: map[event]int{}}, err
}

// first reports whether the event is new, and has room.
func (r *recorder) first(site policy.Site, what, subject string) bool {
	e, group, limit := event{site, what, subject}, event{site: site, what: what}, maxSubjects
	if !strings.ContainsAny(string(site), "+-") {
		limit = maxScriptSubjects
	}
	if r.seen[e] {
		return false
	}
	if r.subjects[group] >= limit || r.size >= maxTraceBytes {
		if !r.overflowed {
			r.overflowed = true
			r.write(feedback.Record{Kind: feedback.RecordOverflow})
		}
		return false
	}
	r.seen[e] = true
	r.subjects[group]++
	return true
}

func (r *recorder) write(record feedback.Record) {
	record.At = time.Now().UnixMilli()
	line, _ := json.Marshal(record) // holds nothing that can fail
	r.append(line)
}

// append gives up at the first error: the trace then lacks its end, and so is partial.
func (r *recorder) append(line []byte) {
	n, err := r.file.Write(append(line, '\n'))
	if r.size += n; err != nil {
		r.file.Close()
	}
}
