package cape_test

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape/capetest"
)

const runTime = 20*time.Second + 100*time.Millisecond

var (
	script = runner.Sample{Name: "sample.bat", Data: []byte("@echo harmless")}
	gate   = policy.Rule{Family: "file", Subject: `C:\a.cfg`, Op: policy.Succeed}
	writes = feedback.Record{Kind: feedback.RecordAction, API: "CreateFileW", Site: "script", Effect: catalog.FileWrite, Target: `C:\marker`}

	// steady is a guest in which the sample takes runTime, and writes a file.
	steady = capetest.Model(func(ctx context.Context, _ *capetest.Trial) []feedback.Record {
		select {
		case <-time.After(runTime):
		case <-ctx.Done():
		}
		return []feedback.Record{writes}
	})
)

// A fixture is a CAPE on synctest's clock, where hours take no time and times are exact.
type fixture struct {
	*testing.T
	*capedouble.CAPE
	client *capeclient.Client
	log    *test.Hook
}

func with(t *testing.T, config capedouble.Config, body func(f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		if config.Guest == nil {
			config.Guest = steady
		}
		f := &fixture{T: t, CAPE: capedouble.New(t, config)}
		var err error
		f.client, err = capeclient.New(capeclient.Config{URL: f.URL, Transport: f.CAPE})
		require.NoError(t, err)
		body(f)
	})
}

// runner stands for a new process each time: it shares only CAPE with those before it.
func (f *fixture) runner(options cape.Options) *cape.Runner {
	f.Helper()
	if options.Campaign == "" {
		options.Campaign = "campaign"
	}
	// Polls are most of what a test costs.
	options.PollInterval = cmp.Or(options.PollInterval, 3*time.Second)
	options.Log, f.log = test.NewNullLogger()
	r, err := cape.New(f.client, script, options)
	require.NoError(f, err)
	return r
}

// parent enters a reported task, and returns it as the service would see it.
func (f *fixture) parent(task capedouble.Task) *capeclient.Task {
	f.Helper()
	task.Status, task.Data = "reported", script.Data
	parent, err := f.client.View(f.Context(), f.Add(task))
	require.NoError(f, err)
	return parent
}

func (f *fixture) run(r *cape.Runner, trial runner.Trial) *feedback.Trace {
	f.Helper()
	trace, err := r.Run(f.Context(), trial)
	require.NoError(f, err)
	require.Len(f, trace.Actions, 1)
	return trace
}

// fail returns the error of a run, which must give no trace.
func (f *fixture) fail(r *cape.Runner, trial runner.Trial) error {
	f.Helper()
	trace, err := r.Run(f.Context(), trial)
	require.Error(f, err)
	require.Nil(f, trace)
	return err
}

// last returns the last submission, and its options.
func (f *fixture) last() (capedouble.Task, map[string]string) {
	f.Helper()
	all := f.Submitted()
	require.NotEmpty(f, all)
	return all[len(all)-1], capeclient.ParseOptions(all[len(all)-1].Options)
}

func (f *fixture) logged() string {
	var lines []string
	for _, entry := range f.log.AllEntries() {
		lines = append(lines, entry.Message)
	}
	return strings.Join(lines, "\n")
}

func trial(number int, rules ...policy.Rule) runner.Trial {
	return runner.Trial{Number: number, Policy: policy.Policy{Rules: rules}, Timeout: time.Minute, Full: number == 1}
}

func resumed(t runner.Trial) runner.Trial {
	t.Resumed = true
	return t
}
