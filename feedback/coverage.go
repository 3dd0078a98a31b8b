package feedback

// Counts is an amount of coverage.
type Counts struct {
	Actions int `json:"actions"`
	Queries int `json:"queries"`
	Blocks  int `json:"blocks"`
}

// These weights fit the scores in the logs that were published with PFuzzer.
const (
	actionWeight = 1000
	queryWeight  = 500
	blockWeight  = 100
)

// Score returns PFuzzer's significance score.
func (c Counts) Score() int {
	return actionWeight*c.Actions + queryWeight*c.Queries + blockWeight*c.Blocks
}

// Coverage is a set of actions, queries and blocks. The zero Coverage is empty.
type Coverage struct {
	actions, queries set[string]
	blocks           set[uint32]
}

// CoverageOf returns all that a run covered.
func CoverageOf(trace *Trace) Coverage {
	var c Coverage
	for _, action := range trace.Actions {
		c.actions.add(action.Key())
	}
	for _, query := range trace.Queries {
		c.queries.add(query.Key())
	}
	for _, block := range trace.Blocks {
		c.blocks.add(block)
	}
	return c
}

// Merge adds other to c. The two share no memory afterwards.
func (c *Coverage) Merge(other Coverage) {
	c.actions.merge(other.actions)
	c.queries.merge(other.queries)
	c.blocks.merge(other.blocks)
}

// Diff returns what c has and other lacks.
func (c Coverage) Diff(other Coverage) Coverage {
	return Coverage{c.actions.diff(other.actions), c.queries.diff(other.queries), c.blocks.diff(other.blocks)}
}

// Counts returns the size of c.
func (c Coverage) Counts() Counts {
	return Counts{len(c.actions), len(c.queries), len(c.blocks)}
}
