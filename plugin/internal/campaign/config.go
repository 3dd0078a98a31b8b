// Package campaign explores one sample within a budget: it chooses policies,
// confirms and minimises what they show, and gives the verdict. It knows no
// HTTP, file or Wine.
package campaign

import (
	"time"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// Config describes a campaign.
type Config struct {
	Sample  SampleInfo
	Runner  runner.Runner
	Mutator mutators.Mutator
	// Strategy is a name from Strategies. Empty means the default.
	Strategy string
	Seed     uint64
	// Start is the policy from which the search sets out.
	Start  policy.Policy
	Budget Budget
	// Jobs is the number of runs under way at once.
	Jobs int
	// Journal, if set, lets the campaign go on after its process has ended.
	Journal Journal
	// Progress, if set, is called with the result so far after every run.
	Progress func(*Result)
}

// A Budget bounds a campaign, which ends at the first bound that it meets. A
// zero Epochs or Time sets none.
type Budget struct {
	Runs       int           `json:"runs"`
	Epochs     int           `json:"epochs,omitempty"`
	Time       time.Duration `json:"time,omitempty"`
	RunTimeout time.Duration `json:"run_timeout"`
}

// A Journal keeps a campaign's runs. Given the same journal again, with the
// same or a larger budget, a campaign goes on where it was.
type Journal interface {
	// Entries returns all that was appended, in order.
	Entries() ([]Entry, error)
	// Append returns once the entry would survive a crash.
	Append(Entry) error
}

// An Entry is written as a run starts, and another as it ends. A journal
// stores it as JSON.
type Entry struct {
	Trial runner.Trial `json:"trial"`
	// Ended is false in the first entry of a run. The second has a Trace or an Error.
	Ended bool            `json:"ended,omitempty"`
	Trace *feedback.Trace `json:"trace,omitempty"`
	Error string          `json:"error,omitempty"`
	Took  time.Duration   `json:"took,omitempty"`
}
