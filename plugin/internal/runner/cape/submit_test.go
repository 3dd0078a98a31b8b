package cape_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
)

// landLate breaks the connection, and makes the task some time after.
func landLate(_ http.ResponseWriter, r *http.Request, cape http.Handler) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	time.AfterFunc(12*time.Second, func() { cape.ServeHTTP(httptest.NewRecorder(), r) })
	panic(http.ErrAbortHandler)
}

func TestOneTaskWhateverFails(t *testing.T) {
	for _, path := range []string{"/create/", "/list/", "/view/", "/report/"} {
		for name, fault := range map[string]capedouble.Fault{
			"lost request": capedouble.LoseRequest, "lost reply": capedouble.LoseReply, "cut body": capedouble.CutBody,
			"HTML 500": capedouble.ServerError("OperationalError"), "silence": capedouble.Stall, "late": landLate,
		} {
			if name == "late" && path != "/create/" {
				continue
			}
			t.Run(path+name, func(t *testing.T) {
				with(t, capedouble.Config{}, func(f *fixture) {
					f.Inject(path, 2, fault)
					f.run(f.runner(cape.Options{}), trial(1))
					assert.Len(f, f.Submitted(), 1)
				})
			})
		}
	}
}

func TestSubmissionThatAlwaysFailsEnds(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		f.Inject("/create/", -1, capedouble.ServerError("PendingRollbackError"))
		assert.ErrorContains(f, f.fail(f.runner(cape.Options{}), trial(1)), "PendingRollbackError")
	})
}

func TestUnsureSubmissionIsNotRepeatedBlindly(t *testing.T) {
	with(t, capedouble.Config{Disabled: []string{"tasklist"}}, func(f *fixture) {
		r := f.runner(cape.Options{})
		f.run(r, trial(1))
		f.Inject("/create/", 1, capedouble.LoseReply)
		require.ErrorContains(f, f.fail(r, trial(2)), "[tasklist]")
		assert.Len(f, f.Submitted(), 2)
	})
}

func TestArchiveOfSeveralFiles(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		f.Inject("/create/", 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = io.WriteString(w, `{"error":[],"data":{"task_ids":[1,2]}}`)
		})
		assert.ErrorContains(f, f.fail(f.runner(cape.Options{}), trial(1)), "explore each of its files alone")
	})
}

func TestCancelledTrialIsAdopted(t *testing.T) {
	for _, away := range []time.Duration{0, time.Hour} {
		with(t, capedouble.Config{}, func(f *fixture) {
			options := cape.Options{CleanUp: true}
			r := f.runner(options)
			f.run(r, trial(1))
			f.run(f.runner(cape.Options{Campaign: "another"}), trial(2, gate))
			f.run(r, trial(20, gate))
			ctx, cancel := context.WithTimeout(f.Context(), time.Second)
			defer cancel()
			_, err := r.Run(ctx, trial(2, gate))
			require.Equal(f, context.DeadlineExceeded, err)
			r.Close()
			time.Sleep(away)

			r = f.runner(options)
			assert.Equal(f, 4, f.run(r, resumed(trial(2, gate))).Task.ID)
			assert.Equal(f, 5, f.run(r, resumed(trial(3, gate))).Task.ID, "one that never reached CAPE is submitted")
			r.Close()
			assert.Len(f, f.Submitted(), 5)
			assert.Len(f, f.Tasks(), 2, "the baseline and the other campaign's task stay")
		})
	}
}

func TestUnreachableAtFirstContactIsPrompt(t *testing.T) {
	for _, first := range []runner.Trial{trial(1), resumed(trial(5))} {
		with(t, capedouble.Config{Away: true}, func(f *fixture) {
			start := time.Now()
			err := f.fail(f.runner(cape.Options{}), first)
			require.ErrorIs(f, err, capeclient.ErrUnavailable)
			require.NotErrorIs(f, err, runner.ErrRunLost)
			require.ErrorContains(f, err, "no answer from CAPE at "+f.URL)
			assert.Less(f, time.Since(start), 2*time.Second)
		})
	}
}

func TestOutageIsWaitedOut(t *testing.T) {
	for _, after := range []time.Duration{0, runTime / 2, runTime} {
		with(t, capedouble.Config{Away: after == 0}, func(f *fixture) {
			r := f.runner(cape.Options{Patient: after == 0})
			time.AfterFunc(after, func() { f.Configure(func(c *capedouble.Config) { c.Away = true }) })
			time.AfterFunc(40*time.Minute, func() { f.Configure(func(c *capedouble.Config) { c.Away = false }) })
			f.run(r, trial(1))
			assert.Len(f, f.Submitted(), 1)
			assert.Contains(f, f.logged(), "waiting up to 1h0m0s for CAPE")

			f.Configure(func(c *capedouble.Config) { c.Away = true })
			assert.ErrorContains(f, f.fail(r, trial(2)), "gave up after 1h")
		})
	}
}

func TestHopelessCAPEGetsNoSubmission(t *testing.T) {
	for want, fault := range map[string]capedouble.Fault{
		"no answer from http://cape.invalid in 15s": capedouble.Stall,
		"postgresql+psycopg2://":                    capedouble.ServerError("ProgrammingError"),
	} {
		with(t, capedouble.Config{}, func(f *fixture) {
			f.Inject("/status/", -1, fault)
			start := time.Now()
			require.ErrorContains(f, f.fail(f.runner(cape.Options{}), trial(1)), want)
			assert.LessOrEqual(f, time.Since(start), 15*time.Second)
			assert.Empty(f, f.Submitted())
		})
	}
}

func TestThrottlingAtFirstContactIsNoSilence(t *testing.T) {
	with(t, capedouble.Config{PerMinute: 5}, func(f *fixture) {
		f.Inject("/status/", 1, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		f.run(f.runner(cape.Options{}), trial(1))
	})
}

func TestDriverFaultIsNotWaitedOut(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		f.Inject("/view/", -1, capedouble.ServerError("ProgrammingError"))
		start := time.Now()
		require.ErrorContains(f, f.fail(f.runner(cape.Options{}), trial(1)), "postgresql+psycopg2://")
		assert.Less(f, time.Since(start), 2*time.Minute)
	})
}
