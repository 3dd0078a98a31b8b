package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// ordinaryUser needs no account.
const ordinaryUser = 54321

// Running reports whether any process has the token in its command line.
func Running(token string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(token)) {
			return true
		}
	}
	return false
}

// AsOrdinaryUser returns a command that runs a copy of the program without
// root, in a home of its own. It skips the test unless root is running it.
func AsOrdinaryUser(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	home := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(home), 0o755))
	require.NoError(t, os.Chown(home, ordinaryUser, ordinaryUser))
	data, err := os.ReadFile(program)
	require.NoError(t, err)
	program = filepath.Join(home, filepath.Base(program))
	// A child forked meanwhile would hold the file open, and it could not be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(program, data, 0o755)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}}
	return cmd
}
