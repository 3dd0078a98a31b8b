package confine

import (
	"context"
	"crypto/rand"
	_ "embed"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

//go:embed testdata/escape.c
var escapeSource string

const (
	patience = 30 * time.Second
	poll     = 20 * time.Millisecond
)

func TestEscapes(t *testing.T) {
	testkit.Need(t, "bwrap", "gcc")
	probe := filepath.Join(t.TempDir(), "escape")
	gcc := exec.Command("gcc", "-Wall", "-Wextra", "-Werror", "-xc", "-o", probe, "-")
	gcc.Stdin = strings.NewReader(escapeSource)
	output, err := gcc.CombinedOutput()
	require.NoError(t, err, "%s", output)
	program, err := os.ReadFile(probe)
	require.NoError(t, err)

	attempt := func(limits Limits, args ...string) Spec {
		return Spec{Command: append([]string{"/probe"}, args...), Files: []File{{"/probe", program}}, Limits: limits}
	}
	// The unconfined control shows that it is the confinement that stops the probe.
	compare := func(t *testing.T, want string, args ...string) {
		assert.Equal(t, want, string(run(t, attempt(Limits{}, args...)).Stdout))
		control, err := exec.Command(probe, args...).Output()
		require.NoError(t, err)
		assert.Equal(t, "done", string(control))
	}

	t.Run("write outside", func(t *testing.T) {
		open := filepath.Join(os.TempDir(), "escape-"+rand.Text())
		defer os.Remove(open)
		run(t, attempt(Limits{}, "write", open))
		assert.NoFileExists(t, open)
		compare(t, "No such file or directory", "write", filepath.Join(t.TempDir(), "file"))
		assert.Equal(t, "Read-only file system", string(run(t, attempt(Limits{}, "write", "/usr/escape")).Stdout))
	})
	t.Run("read the home", func(t *testing.T) {
		secret, err := os.CreateTemp(os.Getenv("HOME"), ".escape-")
		require.NoError(t, err)
		defer os.Remove(secret.Name())
		defer secret.Close()
		compare(t, "No such file or directory", "read", secret.Name())
	})
	t.Run("reach loopback", func(t *testing.T) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		compare(t, "Connection refused", "connect", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	})
	t.Run("fork without end", func(t *testing.T) {
		token := rand.Text()
		assert.Equal(t, "Resource temporarily unavailable", string(run(t, attempt(Limits{Processes: 50}, "fork", token)).Stdout))
		assert.False(t, testkit.Running(token))
		assert.Equal(t, "done", string(run(t, attempt(Limits{}, "fork")).Stdout), "the limit is what stopped it")
	})
	t.Run("eat memory", func(t *testing.T) {
		assert.True(t, run(t, attempt(Limits{Memory: 100 << 20}, "eat")).OutOfMemory)
	})
	t.Run("fill the disk", func(t *testing.T) {
		for _, path := range []string{"/file", "/tmp/file", "/dev/shm/file", "/overlay/file"} {
			spec := attempt(Limits{Disk: 8 << 20}, "fill", path)
			spec.Mounts = []Mount{{Source: t.TempDir(), Target: "/overlay", Access: Throwaway}}
			assert.Equal(t, "No space left on device", string(run(t, spec).Stdout), path)
		}
	})
	t.Run("outlive the command", func(t *testing.T) {
		token := rand.Text()
		assert.False(t, run(t, attempt(Limits{}, "linger", token)).TimedOut)
		assert.False(t, testkit.Running(token))
	})
	t.Run("outlive the timeout", func(t *testing.T) {
		token := rand.Text()
		assert.True(t, run(t, attempt(Limits{Time: 300 * time.Millisecond}, "stay", token)).TimedOut)
		assert.False(t, testkit.Running(token))
	})
	t.Run("outlive a cancel", func(t *testing.T) {
		token := rand.Text()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			assert.Eventually(t, func() bool { return testkit.Running(token) }, patience, poll)
		}()
		_, err := Run(ctx, attempt(Limits{}, "stay", token))
		assert.ErrorIs(t, err, context.Canceled)
		assert.False(t, testkit.Running(token))
	})
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	if token := os.Getenv("TOKEN_OF_CALLER"); token != "" {
		run(t, Spec{Command: shell("sleep 60; : " + token)})
		return
	}
	testkit.Need(t, "bwrap")
	token, temp := rand.Text(), t.TempDir()
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), "TOKEN_OF_CALLER="+token, "TMPDIR="+temp)
	require.NoError(t, caller.Start())
	assert.Eventually(t, func() bool { return testkit.Running(token) }, patience, poll)
	require.NoError(t, caller.Process.Kill())
	require.Error(t, caller.Wait())
	assert.Eventually(t, func() bool { return !testkit.Running(token) }, patience, poll)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAsOrdinaryUser(t *testing.T) {
	testkit.Need(t, "bwrap", "gcc")
	output, err := testkit.AsOrdinaryUser(t, os.Args[0], "-test.v").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "--- PASS: TestEscapes/fork_without_end")
}
