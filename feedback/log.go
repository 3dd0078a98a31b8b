package feedback

// A Log is what multipath needs of a CAPE report. Its size follows the number
// of distinct events, not of calls.
type Log struct {
	// Processes holds all that CAPE logged, the sample's or not. With none, the
	// sample did not run.
	Processes []*Process
	// Calls counts the entries of the API log.
	Calls int
	// Warnings tell what the log lacks, and why.
	Warnings []string
	Task     Task
	// TimedOut says that the sample was still running when its time was up.
	TimedOut bool
	// DebugLog is the analyzer's log, and DebugErrors what CAPE's processing reported.
	DebugLog    string
	DebugErrors []string

	// Traces and Errors come from our reporting module, which Installed says has run.
	Traces    [][]byte
	Errors    []string
	Installed bool
}

// A Process is one that CAPE logged.
type Process struct {
	PID, Parent int
	Path        string
}

func (a *assembly) addLog(log *Log, _ []*traceFile) { a.TimedOut = log.TimedOut }
