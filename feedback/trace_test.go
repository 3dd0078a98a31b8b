package feedback

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

var ack = Acknowledgement{Trial: "7d1a", Catalog: "c4f0"}

func lines(records ...Record) []byte {
	var out bytes.Buffer
	for _, record := range records {
		_ = json.NewEncoder(&out).Encode(record)
	}
	return out.Bytes()
}

func start(pid int, at int64) Record {
	return Record{Kind: RecordStart, Trial: ack.Trial, Catalog: ack.Catalog, PID: pid, At: at, Path: `C:\s.exe`}
}

// traceOf returns the whole trace of a process whose image lies at 0x400000.
func traceOf(pid int, records ...Record) []byte {
	head := []Record{start(pid, int64(pid)), {Kind: RecordModule, Module: "sample", Base: 0x400000, Size: 0x10000}}
	return lines(slices.Concat(head, records, []Record{{Kind: RecordEnd}})...)
}

func asks(site policy.Site, family, subject string) Record {
	return Record{Kind: RecordQuery, API: "Ask", Site: site, Family: family, Subject: subject}
}

func does(site policy.Site, effect catalog.Effect, target string) Record {
	return Record{Kind: RecordAction, API: "Do", Site: site, Effect: effect, Target: target}
}

func read(t *testing.T, log *Log, files ...[]byte) *Trace {
	t.Helper()
	trace, err := ReadTraces(files, ack, log)
	require.NoError(t, err)
	return trace
}

// story lists a trace's events by Seq, with a star on those from the log.
func story(trace *Trace) []string {
	events := make([]string, len(trace.Queries)+len(trace.Actions))
	stars := map[bool]string{true: "*"}
	for _, q := range trace.Queries {
		events[q.Seq] = fmt.Sprintf("%s%s %s %s", stars[q.LogOnly], q.Site, q.Family, q.Subject)
	}
	for _, a := range trace.Actions {
		events[a.Seq] = fmt.Sprintf("%s%s %s %s", stars[a.LogOnly], a.Site, a.Effect, a.Target)
	}
	return events
}

func frozenTrace(t testing.TB) []byte {
	data, err := os.ReadFile("../testdata/formats/trace-1.jsonl")
	require.NoError(t, err)
	return data
}

func TestFrozenTraceOpens(t *testing.T) {
	frozen := frozenTrace(t)
	want := &Trace{
		Queries: []Query{
			{Query: policy.Query{
				API: "Process32FirstW", Site: "sample+0x1510", Family: "processes",
				Real:  policy.Answer{Found: true, Items: []string{"explorer.exe"}},
				Hints: []policy.Hint{{Value: "wireshark.exe", Against: "explorer.exe"}},
			}},
			{
				Query:  policy.Query{API: "GetFileAttributesW", Site: "sample+0x15f0", Family: "file", Subject: `C:\ProgramData\a.cfg`},
				Forced: &policy.Answer{Found: true}, Seq: 1,
			},
		},
		Actions:   []Action{{API: "connect", Site: "code-9f3a11c2", Effect: catalog.NetConnect, Target: "update.example:443", Failed: true, Seq: 2}},
		Blocks:    []uint32{0x1500},
		Applied:   []int{0, 1, 2},
		Perturbed: []Perturbation{{"CreateFileW", "sample+0x1652", `C:\Users\Public\started.txt`, "error"}},
		ExitCode:  3,
		Partial:   true,
		Blind:     []string{"updater.exe, which the sample started or injected, left no trace"},
		Warnings:  []string{"the image is packed, so it has no traps", "the trace of invoice.exe ran out of room"},
		Clock:     time.Date(2026, 12, 25, 11, 4, 22, 0, time.UTC),
	}
	for name, data := range map[string][]byte{
		"clean":   frozen,
		"padded":  append(bytes.ReplaceAll(frozen, []byte("\n"), []byte("\n\x00\x00")), make([]byte, 1<<20)...),
		"Notepad": append([]byte("\ufeff"), bytes.ReplaceAll(frozen, []byte("\n"), []byte("\r\n\r\n"))...),
	} {
		assert.Equal(t, want, read(t, nil, data), name)
	}
}

func TestUnacknowledgedRunIsAnError(t *testing.T) {
	otherTrial, otherCatalog := start(2, 0), start(2, 0)
	otherTrial.Trial, otherCatalog.Catalog = "ffff", "ffff"
	for want, files := range map[string][][]byte{
		"left no trace":                      nil,
		"no trace file has a start":          {make([]byte, 64), lines(does("script", catalog.Spy, "")), []byte("MZ\x90")},
		`refused the trial: bad \x1b[0m sum`: {traceOf(1), lines(Record{Kind: RecordRefused, Text: "bad \x1b[0m sum"})},
		"under another policy":               {traceOf(1), lines(otherTrial)},
		"of another version":                 {lines(otherCatalog)},
		"over the limit of 4096":             make([][]byte, maxTraceFiles+1),
		"over the limit of 64 MB":            slices.Repeat([][]byte{bytes.Repeat([]byte("x"), 1<<20)}, 65),
	} {
		_, err := ReadTraces(files, ack, nil)
		require.ErrorContains(t, err, want)
		if strings.Contains(want, "no trace") {
			require.ErrorIs(t, err, ErrNoTrace)
		}
	}
}

func TestWhatSurvivesOfADamagedTraceCounts(t *testing.T) {
	write := does("sample+0x1", catalog.FileWrite, `C:\a`)
	whole := traceOf(1, write)
	assert.False(t, read(t, nil, whole).Partial)
	for name, data := range map[string][]byte{
		"no end":       lines(start(1, 0), write),
		"end too soon": append(slices.Clone(whole), lines(write)...),
		"torn line":    slices.Concat(lines(start(1, 0)), []byte("{\"t\":\"act\x00\x00"), lines(write, Record{Kind: RecordEnd})),
		"deep line":    slices.Concat(lines(start(1, 0), write), bytes.Repeat([]byte("["), 100_000), []byte("\n{\"t\":\"end\"}")),
		"long line":    traceOf(1, write, does("script", catalog.Spy, strings.Repeat("x", maxRecordSize))),
	} {
		trace := read(t, nil, data)
		assert.True(t, trace.Partial, name)
		assert.Equal(t, []string{`sample+0x1 file.write C:\a`}, story(trace), name)
	}
	assert.NotEmpty(t, read(t, nil, whole, make([]byte, 64)).Blind)
	assert.Empty(t, read(t, nil, traceOf(1, asks("script", "no-such-family", ""))).Queries)
}

func TestProcessesInterleaveByTime(t *testing.T) {
	at := func(ms int64, r Record) Record { r.At = ms; return r }
	refused := does("sample+0x2", catalog.FileWrite, `C:\A`)
	refused.Failed = true
	parent := traceOf(1,
		at(10, asks("sample+0x1", "user", "")), at(30, refused), at(5, asks("sample+0x3", "computer", "")),
		Record{Kind: RecordChild, PID: 2}, Record{Kind: RecordChild, PID: 3, Path: `C:\Windows\System32\conhost.exe`},
		Record{Kind: RecordExit, Code: -0x3ffffffb})
	child := traceOf(2, at(20, asks("sample+0x4", "mutex", "m")), at(40, does("sample+0x2", catalog.FileWrite, `c:\a`)), Record{Kind: RecordExit})

	trace := read(t, nil, child, parent)
	assert.Equal(t, []string{"sample+0x1 user ", "sample+0x4 mutex m", `sample+0x2 file.write C:\A`, "sample+0x3 computer "}, story(trace))
	assert.False(t, trace.Actions[0].Failed, "it worked once")
	assert.True(t, trace.Crashed)
	assert.Empty(t, trace.Blind)
	assert.False(t, read(t, nil, traceOf(1, Record{Kind: RecordExit, Code: 0xffffffff})).Crashed)
}

func TestItemsAndHints(t *testing.T) {
	about := func(kind RecordKind, text string, static bool) Record {
		return Record{Kind: kind, Site: "script", Family: "processes", Text: text, Hint: policy.Hint{Value: policy.Value(text), Static: static}}
	}
	list, svchost := asks("script", "processes", ""), about(RecordItem, "svchost.exe", false)
	q := read(t, nil,
		traceOf(1, list, svchost, svchost, about(RecordHint, "7", true), about(RecordHint, "a", false), about(RecordHint, "a", false)),
		traceOf(2, list, svchost, about(RecordItem, "s.exe", false)),
	).Queries[0]
	assert.Equal(t, []string{"svchost.exe", "svchost.exe", "s.exe"}, q.Real.Items)
	assert.Equal(t, []policy.Hint{{Value: "a"}, {Value: "7", Static: true}}, q.Hints)
}

func TestCoverage(t *testing.T) {
	assert.Equal(t, 1000+2*500+100, CoverageOf(read(t, nil, frozenTrace(t))).Score())
}

func FuzzReadTraces(f *testing.F) {
	f.Add(frozenTrace(f), traceOf(512, asks("script", "file", `C:\a`)))
	log := logOf(f, "", process(448, 1, `C:\s.exe`, logged("NtOpenFile", 0x401000, "FileName", `C:\b`), logged("DeleteFileW", 0x2b0081, "FileName", `C:\b`)))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		trace, err := ReadTraces([][]byte{first, second}, ack, log)
		if err != nil {
			require.Equal(t, Printable(err.Error()), err.Error())
			return
		}
		requireSound(t, trace)
	})
}

// requireSound holds for the trace of any input.
func requireSound(t *testing.T, trace *Trace) {
	t.Helper()
	require.NotContains(t, story(trace), "", "Seq counts from 0 without gaps")
	require.Equal(t, Counts{len(trace.Actions), len(trace.Queries), len(trace.Blocks)}, CoverageOf(trace))
	for _, note := range slices.Concat(trace.Warnings, trace.Blind) {
		require.Equal(t, Printable(note), note)
	}
	_, err := json.Marshal(trace)
	require.NoError(t, err)
	require.NotEmpty(t, Describe(trace.Actions))
}
