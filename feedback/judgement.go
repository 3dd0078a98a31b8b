package feedback

// Verdict is one of the five groups of PFuzzer's evaluation.
type Verdict string

// The verdicts. None of them says that a sample is benign.
const (
	FullyEvasive    Verdict = "fully-evasive"
	StrongAdditions Verdict = "strong-additions"
	MildAdditions   Verdict = "mild-additions"
	NoExtraActivity Verdict = "no-extra-activity"
	Inconclusive    Verdict = "inconclusive"
)

// A Behaviour is a purpose that actions betray, such as persistence.
type Behaviour struct {
	Name string `json:"name"`
	// Technique is an ATT&CK id.
	Technique string `json:"technique"`
	// Phrase says what was done, to follow "the sample": "writes a Run key".
	Phrase string `json:"phrase"`
}

// An Indicator is something to look for on other machines.
type Indicator struct {
	// Kind is file, key, host, url, command, mutex or service.
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

// Counts is an amount of coverage.
type Counts struct {
	Actions int `json:"actions"`
	Queries int `json:"queries"`
	Blocks  int `json:"blocks"`
}
