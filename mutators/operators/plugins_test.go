package operators

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/mutators"
	"github.com/cape-multipath/multipath/mutators/internal/wire"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// The test binary is also each outside mutator, by the name that it is run under.
func TestMain(m *testing.M) {
	if os.Getenv(wire.Handshake.MagicCookieKey) == "" {
		_ = flag.Set("rapid.seed", "1") // unless the command line gives another
		os.Exit(m.Run())
	}
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		panic(err)
	}
	if err := os.WriteFile(os.Args[0]+".pids", fmt.Append(nil, os.Getpid(), child.Process.Pid), 0o600); err != nil {
		panic(err)
	}
	manner := filepath.Base(os.Args[0])
	switch manner {
	case "newer":
		wire.Handshake.ProtocolVersion++
	case "mute":
		time.Sleep(time.Hour)
	case "exits":
		os.Exit(3)
	}
	mutators.Serve(fake(manner))
}

type fake string

func (f fake) Offer(_ context.Context, q policy.Query) ([]mutators.Offer, error) {
	offer := mutators.Offer{Rule: policy.Rule{Family: q.Family, Subject: q.Subject, Op: policy.Retarget, Value: policy.Value(f)}, Weight: 1}
	switch f {
	case "panics":
		panic("out of cheese")
	case "hangs":
		time.Sleep(time.Hour)
	case "freezes":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	case "refuses":
		return nil, errors.New("no directory")
	case "invalid":
		offer.Rule.Op = policy.Fail
	case "astray":
		offer.Rule.Family = "computer"
	case "heavy":
		offer.Weight = 2
	}
	return []mutators.Offer{offer}, nil
}

// ample is a limit that not even a loaded machine should reach.
const ample = time.Minute

// installed returns the path of a fake mutator, and checks at the end of the test
// that neither it nor its child runs on.
func installed(t *testing.T, manner string) string {
	self, err := os.Executable()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), manner)
	require.NoError(t, os.Symlink(self, path))
	t.Cleanup(func() {
		pids, err := os.ReadFile(path + ".pids")
		if manner != "mute" { // which may be killed before it has started
			require.NoError(t, err)
		}
		for pid := range strings.FieldsSeq(string(pids)) {
			assert.Eventually(t, func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z ")
			}, ample, 10*time.Millisecond, "process %s runs on", pid)
		}
	})
	return path
}

func TestAFailingPluginIsDropped(t *testing.T) {
	for manner, want := range map[string]string{
		"newer":   "incompatible API version",
		"exits":   "did not start as a mutator",
		"mute":    "timeout while waiting",
		"panics":  "it crashed",
		"hangs":   "it gave no answer in",
		"freezes": "it gave no answer in",
		"refuses": "it returned an error: no directory",
		"invalid": `invalid rule: family user: unknown op "fail"`,
		"astray":  "does not answer the query",
		"heavy":   "the weight 2",
	} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			log, logged := logtest.NewNullLogger()
			path, base, q := installed(t, manner), New(Sources{}), query("user", "", "john")
			h, failing := &host{base: base, log: log}, &process{path: path, timeout: ample}
			defer h.stop()
			// Only a wait that can never end gets a short limit.
			if manner == "mute" {
				failing.timeout = time.Second
			}
			h.add(failing)
			if manner == "hangs" || manner == "freezes" {
				failing.timeout = time.Second
			}
			h.add(&process{path: installed(t, "sound"), timeout: ample})

			rest := append([]string{`the user name is "sound"`}, words(offered(t, base, q))...)
			var queries sync.WaitGroup
			for range 3 {
				queries.Go(func() { assert.Equal(t, rest, words(offered(t, h, q))) })
			}
			queries.Wait()
			require.Len(t, logged.AllEntries(), 1)
			warning := logged.LastEntry()
			assert.Equal(t, logrus.WarnLevel, warning.Level)
			assert.Equal(t, path, warning.Data["mutator"])
			assert.Contains(t, fmt.Sprint(warning.Data[logrus.ErrorKey]), want)
			if manner == "panics" {
				assert.Contains(t, warning.Data["stderr"], "out of cheese")
			}
		})
	}
}

func TestAMissingPluginIsDropped(t *testing.T) {
	log, logged := logtest.NewNullLogger()
	m, stop := WithPlugins(New(Sources{}), []string{filepath.Join(t.TempDir(), "absent")}, log)
	defer stop()
	assert.NotEmpty(t, offered(t, m, query("user", "", "john")))
	assert.Contains(t, fmt.Sprint(logged.LastEntry().Data), "no such file")
}

func TestNeitherCancellingNorTheSampleDropsAPlugin(t *testing.T) {
	log, logged := logtest.NewNullLogger()
	m := &host{base: New(Sources{}), log: log}
	defer m.stop()
	m.add(&process{path: installed(t, "hangs"), timeout: ample})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := m.Offer(ctx, query("user", "", "john"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotEmpty(t, offered(t, m, query("mutex", "a\x00b", "")))
	assert.Empty(t, logged.AllEntries())
}

func TestExample(t *testing.T) {
	path, temporary := filepath.Join(t.TempDir(), "site-names"), t.TempDir()
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "../example").CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Setenv("TMPDIR", temporary)
	t.Setenv("SITE_HOSTS", "ACME-FIN-01, ACME-HR-07")
	t.Setenv("SITE_USERS", "mvogel")
	log, logged := logtest.NewNullLogger()
	m, stop := WithPlugins(New(Sources{}), []string{path}, log)
	defer stop()

	assert.Equal(t, `the computer name is "ACME-HR-07"`, words(offered(t, m, query("computer", "", "acme-fin-01")))[0])
	assert.Equal(t, `the user name is "mvogel"`, words(offered(t, m, query("user", "", "john")))[0])
	assert.Equal(t, "f exists", words(offered(t, m, query("file", "f", "")))[0])
	assert.Empty(t, logged.AllEntries())
	stop()
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}
