package feedback

import (
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// A Record is one line of a trace file, which holds a JSON object per line for
// one process. The file is written through a memory map, so runs of NUL bytes
// may stand between lines and after the last.
type Record struct {
	Kind RecordKind `json:"t"`
	// At is the guest's real time in Unix milliseconds. It orders the records
	// of different processes.
	At int64 `json:"at,omitempty"`

	Trial   string `json:"trial,omitempty"`
	Catalog string `json:"catalog,omitempty"`
	PID     int    `json:"pid,omitempty"`
	Path    string `json:"path,omitempty"`

	Module string `json:"module,omitempty"`
	Base   uint64 `json:"base,omitempty"`
	Size   uint64 `json:"size,omitempty"`

	API      string      `json:"api,omitempty"`
	Site     policy.Site `json:"site,omitempty"`
	Indirect bool        `json:"indirect,omitempty"`
	// Address is the absolute address of a site outside any module, by which
	// CAPE's log names it.
	Address uint64 `json:"address,omitempty"`

	Family  string         `json:"family,omitempty"`
	Subject string         `json:"subject,omitempty"`
	Pattern string         `json:"pattern,omitempty"`
	Real    policy.Answer  `json:"real,omitzero"`
	Forced  *policy.Answer `json:"forced,omitempty"`
	Rule    *int           `json:"rule,omitempty"`
	Hint    policy.Hint    `json:"hint,omitzero"`

	Effect catalog.Effect `json:"effect,omitempty"`
	Target string         `json:"target,omitempty"`
	Detail string         `json:"detail,omitempty"`
	Failed bool           `json:"failed,omitempty"`

	Offset uint32 `json:"offset,omitempty"`
	Code   int    `json:"code,omitempty"`
	Text   string `json:"text,omitempty"`
}

// RecordKind says which of a record's fields count.
type RecordKind string

// The kinds of record, each with its fields.
const (
	// RecordStart comes first, and acknowledges the trial: Trial and Catalog
	// (digests), PID, Path.
	RecordStart RecordKind = "start"
	// RecordRefused stands in its place where the trial could not be enforced: Text.
	RecordRefused RecordKind = "refused"
	// RecordModule places a module of the sample: Module (as in a Site), Base, Size, Path.
	RecordModule RecordKind = "module"
	// RecordQuery: API, Site, Indirect, Address, Family, Subject, Pattern, Real,
	// Forced, Rule. The first record of a query gives its answer.
	RecordQuery RecordKind = "query"
	// RecordItem adds Text to the real items of the list query with this Site,
	// Family and Subject.
	RecordItem RecordKind = "item"
	// RecordHint adds Hint to the query with this Site, Family and Subject.
	RecordHint RecordKind = "hint"
	// RecordApplied says that Rule took effect, where no query record says so.
	RecordApplied RecordKind = "applied"
	// RecordAction: API, Site, Indirect, Address, Effect, Target, Detail, Failed.
	RecordAction RecordKind = "action"
	// RecordPerturbed: API, Site, Target, Rule, and the strategy in Text.
	RecordPerturbed RecordKind = "perturbed"
	// RecordBlock: the Offset of a basic block in the main image.
	RecordBlock RecordKind = "block"
	// RecordChild: the PID and Path of a process that was started or injected,
	// and so owes a trace of its own.
	RecordChild RecordKind = "child"
	// RecordWarning: Text for the analyst.
	RecordWarning RecordKind = "warning"
	// RecordBlind: Text that says what could not be watched.
	RecordBlind RecordKind = "blind"
	// RecordOverflow says that records were dropped for lack of room.
	RecordOverflow RecordKind = "overflow"
	// RecordExit: the Code with which the process ended itself.
	RecordExit RecordKind = "exit"
	// RecordEnd is added by whoever collects the file, once it has all of it.
	RecordEnd RecordKind = "end"
)
