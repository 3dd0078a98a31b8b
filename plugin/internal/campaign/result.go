package campaign

import (
	"time"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// ResultFormat is the version of result.json that this release writes.
const ResultFormat = 1

// A Result is what a campaign has found so far. It is stored as result.json.
type Result struct {
	Format  int              `json:"format"`
	Sample  SampleInfo       `json:"sample"`
	Verdict feedback.Verdict `json:"verdict"`
	// Reason explains the verdict in a sentence.
	Reason string `json:"reason"`
	// Stopped says why the campaign ended. It is empty while it runs.
	Stopped  string `json:"stopped,omitempty"`
	Strategy string `json:"strategy"`
	Seed     uint64 `json:"seed"`
	Runs     int    `json:"runs"`
	Epochs   int    `json:"epochs"`

	Baseline Baseline  `json:"baseline"`
	Findings []Finding `json:"findings"`
	// Unstable is activity that came and went whatever the policy.
	Unstable []feedback.Action `json:"unstable,omitempty"`
	// Notes tell what was watched, and what limits the result.
	Notes  []string       `json:"notes,omitempty"`
	Trials []TrialSummary `json:"trials"`
}

// SampleInfo identifies the sample.
type SampleInfo struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// The Baseline is what the sample does under the empty policy.
type Baseline struct {
	Queries    []feedback.Query     `json:"queries"`
	Actions    []feedback.Action    `json:"actions"`
	Behaviours []feedback.Behaviour `json:"behaviours,omitempty"`
	Indicators []feedback.Indicator `json:"indicators,omitempty"`
	Task       *feedback.Task       `json:"task,omitempty"`
}

// FindingKind says which way a finding differs from the baseline.
type FindingKind string

const (
	// Revealed activity shows only under the finding's policy.
	Revealed FindingKind = "revealed"
	// Evasion is baseline activity that vanishes under it.
	Evasion FindingKind = "evasion"
)

// A Finding is activity that depends on the machine, and the facts it depends on.
type Finding struct {
	Kind      FindingKind `json:"kind"`
	Confirmed bool        `json:"confirmed"`
	// Minimal says that every rule was shown to be needed.
	Minimal  bool `json:"minimal"`
	FirstRun int  `json:"first_run"`
	// Summary is the finding in one sentence.
	Summary string `json:"summary"`
	// PolicyFile is where Policy is saved, relative to result.json.
	PolicyFile string        `json:"policy"`
	Policy     policy.Policy `json:"policy_body"`
	// Rules has each rule in plain words, and Advice what to change in a real
	// guest to the same effect.
	Rules   []string          `json:"rules"`
	Advice  []string          `json:"advice,omitempty"`
	Actions []feedback.Action `json:"actions"`
	// Behaviours and Indicators are those of Actions. For revealed activity
	// they leave out what the baseline has.
	Behaviours []feedback.Behaviour `json:"behaviours,omitempty"`
	Indicators []feedback.Indicator `json:"indicators,omitempty"`
	// Task is the fully processed CAPE task, with the signatures, detections
	// and configs that the baseline's lacks.
	Task *feedback.Task `json:"task,omitempty"`
}

// A TrialSummary is one finished run.
type TrialSummary struct {
	Run   int `json:"run"`
	Epoch int `json:"epoch"`
	// Parent is the run whose policy this one was derived from, or 0.
	Parent int `json:"parent,omitempty"`
	// Purpose is one word, such as baseline, search, confirm or minimise.
	Purpose string        `json:"purpose"`
	Rules   []string      `json:"rules,omitempty"`
	Unused  []string      `json:"not_applied,omitempty"`
	Took    time.Duration `json:"took_ns"`
	TaskID  int           `json:"task_id,omitempty"`
	Error   string        `json:"error,omitempty"`
	// New counts what this run was the first to show, and Total all so far.
	New   feedback.Counts `json:"new"`
	Total feedback.Counts `json:"total"`
}
