package feedback

import (
	"io"

	"github.com/tidwall/gjson"
)

// ReadReport reads a CAPE report.
func ReadReport(r io.Reader) (*Log, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if !gjson.ValidBytes(data) {
		return nil, io.ErrUnexpectedEOF
	}
	report := gjson.ParseBytes(data)
	log := &Log{DebugLog: report.Get("debug.log").Str, Installed: report.Get("multipath").Exists()}
	for _, p := range report.Get("behavior.processes").Array() {
		log.Processes = append(log.Processes, &Process{PID: int(p.Get("process_id").Int())})
	}
	for _, text := range report.Get("multipath.traces.#.text").Array() {
		log.Traces = append(log.Traces, []byte(text.Str))
	}
	for _, text := range report.Get("multipath.errors").Array() {
		log.Errors = append(log.Errors, text.Str)
	}
	return log, nil
}
