package cape_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape"
)

func TestEachStateHasADeadlineAndAHint(t *testing.T) {
	for _, test := range []struct {
		status, hint string
		limit        time.Duration
		lost         bool
	}{
		{"pending", "cape.service", 12 * time.Hour, false},
		{"running", "hangs", 16 * time.Minute, true},
		{"distributed", "dist.py", 121 * time.Minute, true},
		{"completed", "cape-processor.service", time.Hour, false},
		{"hibernating", "does not know that state", 10 * time.Minute, false},
		{"banned", "banned", 0, false},
		{"failed_analysis", "guest failed", 0, true},
		{"failed_processing", "process.log", 0, true},
		{"failed_reporting", "process.log", 0, true},
	} {
		t.Run(test.status, func(t *testing.T) {
			with(t, capedouble.Config{}, func(f *fixture) {
				time.AfterFunc(time.Second, func() {
					f.Configure(func(c *capedouble.Config) { c.Guest = nil })
					f.Update(1, func(task *capedouble.Task) { task.Status = "set aside" })
				})
				time.AfterFunc(runTime+time.Second, func() { f.Update(1, func(task *capedouble.Task) { task.Status = test.status }) })
				start, options := time.Now(), cape.Options{PollInterval: 5 * time.Second}
				if test.limit >= time.Hour {
					options.PollInterval = time.Minute
				}
				err := f.fail(f.runner(options), trial(1))
				require.ErrorContains(f, err, test.hint)
				require.ErrorContains(f, err, "CAPE task 1")
				assert.Equal(f, test.lost, errors.Is(err, runner.ErrRunLost))
				assert.WithinRange(f, time.Now(), start.Add(test.limit), start.Add(test.limit+6*time.Minute))
				if test.limit > 0 {
					assert.Contains(f, f.logged(), test.hint, "the hint comes long before the deadline")
				}
			})
		})
	}
}

func TestViewDeniesATaskThatStatusFinds(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		f.Inject("/view/", -1, capedouble.Refuse("Task not found in database"))
		f.Inject("/list/", 9, capedouble.ServerError("OperationalError"))
		assert.Equal(f, "win10", f.run(f.runner(cape.Options{}), trial(1)).Task.Machine)
		assert.Len(f, f.Submitted(), 1)
	})
}

func TestDeletedTaskIsALostRun(t *testing.T) {
	for want, stranger := range map[string]bool{"was deleted, or": false, "given its id to another task": true} {
		with(t, capedouble.Config{SQLite: true}, func(f *fixture) {
			time.AfterFunc(runTime/2, func() {
				f.Remove(1)
				if stranger {
					assert.Equal(f, 1, f.Add(capedouble.Task{Status: "reported"}))
				}
			})
			r := f.runner(cape.Options{CleanUp: true})
			err := f.fail(r, trial(2))
			require.ErrorIs(f, err, runner.ErrRunLost)
			require.ErrorContains(f, err, want)
			r.Close()
			assert.Equal(f, stranger, len(f.Tasks()) == 1, "a stranger's task is not cleaned up")
		})
	}
}

func TestRescheduledTaskIsFollowed(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		time.AfterFunc(time.Second, func() {
			again := f.Submitted()[0]
			again.ID = 0
			id := f.Add(again)
			f.Update(1, func(task *capedouble.Task) { task.Status, task.Replacement = "recovered", id })
		})
		assert.Equal(f, 2, f.run(f.runner(cape.Options{}), trial(1)).Task.ID)
	})
}

func guestsFor(campaigns int) []string {
	var labels []string
	for i := range campaigns {
		labels = append(labels, fmt.Sprint("guest", i))
	}
	return labels
}

// runCampaigns returns how long each took. They start a little apart.
func (f *fixture) runCampaigns(campaigns, trials int) []time.Duration {
	took := make([]time.Duration, campaigns)
	var group sync.WaitGroup
	for i := range campaigns {
		r := f.runner(cape.Options{Campaign: fmt.Sprint(i), PollInterval: time.Second / 2})
		group.Go(func() {
			time.Sleep(time.Duration(i) * 370 * time.Millisecond)
			start := time.Now()
			for number := 1; number <= trials; number++ {
				_, err := r.Run(f.Context(), trial(number))
				assert.NoError(f, err)
			}
			took[i] = time.Since(start)
		})
	}
	group.Wait()
	return took
}

func TestFiftyCampaignsShareOnePoll(t *testing.T) {
	const campaigns, trials = 50, 4
	with(t, capedouble.Config{Machines: guestsFor(campaigns)}, func(f *fixture) {
		took := f.runCampaigns(campaigns, trials)
		reported := map[string]time.Time{}
		for _, task := range f.Tasks() {
			campaign, _, _ := strings.Cut(capeclient.ParseOptions(task.Options)["mp-trial"], ".")
			if last, ok := reported[campaign]; ok {
				assert.LessOrEqual(f, task.AddedOn.Sub(last), 500*time.Millisecond)
			}
			reported[campaign] = task.CompletedOn
		}
		perTrial := float64(len(f.Requests())) / (campaigns * trials)
		f.Logf("%.1f requests a trial, and %v for the slowest campaign", perTrial, slices.Max(took))
		assert.Less(f, perTrial, 5.0, "a submission, a view, the report and a share of the polls")
	})
}

func TestThrottledCampaignsAllFinish(t *testing.T) {
	const campaigns, trials = 50, 2
	for _, silent := range []bool{false, true} {
		with(t, capedouble.Config{Machines: guestsFor(campaigns), PerMinute: 5, NoRetryAfter: silent}, func(f *fixture) {
			took := f.runCampaigns(campaigns, trials)
			f.Logf("the campaigns took from %v to %v", slices.Min(took), slices.Max(took))
			assert.Len(f, f.Submitted(), campaigns*trials)
			assert.Less(f, slices.Max(took), 80*time.Minute, "three requests a trial take an hour")
			assert.Greater(f, slices.Min(took), slices.Max(took)/2, "none was served ahead of the others")
			assert.Contains(f, f.client.Throttled(), "subscription")
		})
	}
}

func TestCampaignsTimeBoundsTheWaitForAGuest(t *testing.T) {
	with(t, capedouble.Config{}, func(f *fixture) {
		f.Configure(func(c *capedouble.Config) { c.Guest = nil })
		start := time.Now()
		require.ErrorContains(f, f.fail(f.runner(cape.Options{Time: 10 * time.Second}), trial(1)), "cape.service")
		assert.WithinDuration(f, start.Add(70*time.Second), time.Now(), 3*time.Second)
	})
}

func TestLesserAPIsAreEnough(t *testing.T) {
	absent := func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }
	for name, lessen := range map[string]func(*fixture){
		"view and list are off": func(f *fixture) {
			f.Configure(func(c *capedouble.Config) { c.Disabled = []string{"taskview", "tasklist"} })
		},
		"a proxy hides view and list": func(f *fixture) {
			f.Inject("/view/", -1, absent)
			f.Inject("/list/", -1, absent)
		},
		"a proxy hides status": func(f *fixture) { f.Inject("/status/", -1, absent) },
		"a proxy drops the query": func(f *fixture) {
			f.Inject("/list/", -1, func(w http.ResponseWriter, r *http.Request, cape http.Handler) {
				r.URL = &url.URL{Path: r.URL.Path}
				cape.ServeHTTP(w, r)
			})
		},
		"view withholds the options": func(f *fixture) {
			f.Inject("/view/", -1, func(w http.ResponseWriter, r *http.Request, cape http.Handler) {
				whole := httptest.NewRecorder()
				cape.ServeHTTP(whole, r)
				_, _ = w.Write(bytes.Replace(whole.Body.Bytes(), []byte(`"options"`), []byte(`"other"`), 1))
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			with(t, capedouble.Config{Machines: guestsFor(2)}, func(f *fixture) {
				lessen(f)
				assert.Less(f, slices.Max(f.runCampaigns(2, 1)), runTime+2*time.Second)
				assert.Len(f, f.Submitted(), 2)
			})
		})
	}
}
