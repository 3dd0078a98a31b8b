package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/plugin/internal/executable"
	"github.com/cape-multipath/multipath/plugin/internal/runner/wine"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

// The programs here, Wine's cmd.exe and cscript.exe and NSIS's stub, are not ours.

// Under some policies an installer waits until its time is up.
var brisk = []string{"--run-timeout", "6s"}

func TestBatchFile(t *testing.T) {
	t.Parallel()
	testkit.NeedWine(t)
	assertTransparent(t, "testdata/batch.bat")
	requireOpened(t, "testdata/batch.bat", "batch", 1, brisk...)
}

func TestVBScript(t *testing.T) {
	t.Parallel()
	testkit.NeedWine(t)
	assertTransparent(t, "testdata/vbscript.vbs")
	requireOpened(t, "testdata/vbscript.vbs", "vbscript", 1)
}

func TestJScript(t *testing.T) {
	t.Parallel()
	if !testkit.All() {
		t.Skip("every run boots Wine; make test-all runs it")
	}
	testkit.NeedWine(t)
	assertTransparent(t, "testdata/jscript.js")
	requireOpened(t, "testdata/jscript.js", "jscript", 1)
}

func TestInstaller(t *testing.T) {
	t.Parallel()
	testkit.NeedWine(t)
	testkit.Need(t, "makensis")
	installer := filepath.Join(t.TempDir(), "installer.exe")
	output, err := exec.Command("makensis", "-XOutFile "+installer, "testdata/installer.nsi").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assertTransparent(t, installer)
	requireOpened(t, installer, "installer", 1, brisk...)
}

// assertTransparent compares the empty policy with a run without our DLL.
func assertTransparent(t *testing.T, path string) {
	t.Helper()
	sample, err := executable.Load(path)
	require.NoError(t, err)
	r, err := wine.New(t.Context(), sample, wine.Options{})
	require.NoError(t, err)
	plain, err := r.Execute(t.Context(), wine.Job{})
	require.NoError(t, err)
	require.Empty(t, plain.Traces)
	const gateClosed = 4
	require.Equal(t, gateClosed, plain.ExitCode)

	hooked := replay(t, path, emptyPolicy)
	assert.Equal(t, plain.Stdout, hooked.Stdout)
	assert.Equal(t, plain.ExitCode, hooked.ExitCode)
}
