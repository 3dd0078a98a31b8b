package plugin

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

func TestInspect(t *testing.T) {
	inspect := func(report string, flags ...string) (status int, stdout, stderr string) {
		path := filepath.Join(t.TempDir(), "report.json")
		require.NoError(t, os.WriteFile(path, []byte(report), 0o600))
		var out, errs strings.Builder
		status = execute(t.Context(), append([]string{"inspect", path}, flags...), &out, &errs)
		return status, out.String(), errs.String()
	}
	const report = `{"behavior": {"processes": [{"module_path": "C:\\s.exe", "environ": {"MainExeBase": "0x00400000"}, "calls": [
		{"api": "NtOpenFile", "caller": "0x004017b8", "status": false, "arguments": [{"name": "FileName", "value": "C:\\\u001b[2J"}]}]}]}}`

	status, stdout, _ := inspect(report, "--json")
	assert.Equal(t, exitRan, status)
	assert.JSONEq(t, `[1, 1, "NtOpenFile", "sample+0x17b8", "C:\\\u001b[2J", [], []]`,
		gjson.Get(stdout, "[processes,calls,queries.0.api,queries.0.site,queries.0.subject,actions,warnings]").Raw)

	_, stdout, _ = inspect(report)
	assert.Contains(t, stdout, `file C:\\x1b[2J (not found)`)

	status, stdout, stderr := inspect(report[:150])
	assert.Equal(t, exitFailed, status)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "report.json: the report is cut short")
}

// BenchmarkInspect runs inspect and Python's json.load by turns, as processes,
// on a real report of 75 MB.
func BenchmarkInspect(b *testing.B) {
	packed := testkit.Shared(b, "cape/reports/v2.4-x86-dll-f5c93ac7-whole.json.gz")
	testkit.Need(b, "python3")
	binary := filepath.Join(b.TempDir(), "multipath")
	out, err := exec.CommandContext(b.Context(), "go", "build", "-o", binary, "../cmd/multipath").CombinedOutput()
	require.NoError(b, err, string(out))

	for _, form := range []struct{ name, path, open string }{{"plain", gunzip(b, packed), "open"}, {"gzip", packed, "gzip.open"}} {
		b.Run(form.name, func(b *testing.B) {
			var ours, python processCost
			for b.Loop() {
				ours.add(b, binary, "inspect", "--json", form.path)
				python.add(b, "python3", "-c", "import gzip, json, sys; json.load("+form.open+"(sys.argv[1]))", form.path)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.took.Seconds()/float64(b.N), "inspect-s")
			b.ReportMetric(python.took.Seconds()/float64(b.N), "python-s")
			b.ReportMetric(python.took.Seconds()/ours.took.Seconds(), "times-as-fast")
			b.ReportMetric(ours.peakMB, "inspect-MB")
			b.ReportMetric(python.peakMB, "python-MB")
		})
	}
}

type processCost struct {
	took   time.Duration
	peakMB float64
}

func (c *processCost) add(b *testing.B, program string, args ...string) {
	b.Helper()
	cmd, began := exec.CommandContext(b.Context(), program, args...), time.Now()
	require.NoError(b, cmd.Run())
	c.took += time.Since(began)
	usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	require.True(b, ok)
	c.peakMB = max(c.peakMB, float64(usage.Maxrss)/1024)
}

// gunzip streams, since a child's peak memory starts from its parent's.
func gunzip(b *testing.B, path string) string {
	b.Helper()
	packed, err := os.Open(path)
	require.NoError(b, err)
	defer packed.Close()
	text, err := gzip.NewReader(packed)
	require.NoError(b, err)
	plain, err := os.Create(filepath.Join(b.TempDir(), "report.json"))
	require.NoError(b, err)
	defer plain.Close()
	_, err = io.Copy(plain, text)
	require.NoError(b, err)
	return plain.Name()
}
