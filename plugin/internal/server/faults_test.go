package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/internal/capedouble"
	"github.com/cape-multipath/multipath/plugin/internal/runner/cape/capetest"
	"github.com/cape-multipath/multipath/plugin/internal/store"
)

func TestOneBadRunCostsOnlyItself(t *testing.T) {
	for name, test := range map[string]struct {
		guest capedouble.Guest
		says  string
	}{
		"CAPE restarts": {says: "CAPE was restarted", guest: func(context.Context, capedouble.Task) ([]byte, error) {
			return nil, errors.New("it was running at start-up")
		}},
		"the guest dies": {says: "the guest died", guest: func(_ context.Context, task capedouble.Task) ([]byte, error) {
			return capetest.Outcome{Errors: []string{"the guest module did not report"}}.Report(task)
		}},
		"the run never ends": {says: "cuckoo.log", guest: func(ctx context.Context, _ capedouble.Task) ([]byte, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var first sync.Once
			bubble(t, capedouble.Config{Machines: machines(2), Guest: func(ctx context.Context, task capedouble.Task) ([]byte, error) {
				guest := gatedGuest(runTime)
				first.Do(func() { guest = test.guest })
				return guest(ctx, task)
			}}, func(r *rig) {
				r.config.Service.WatchInterval = time.Hour
				r.start()
				path := strings.TrimPrefix(r.upload(form("a.bat", script(0))).Header().Get("Location"), campaignsPath)
				assert.EqualValues(r, 1, r.await(path, store.Finished).Get("findings").Int())
				lost := r.get(path + "/result").Get("trials.#.error").Array()
				if assert.Len(r, lost, 1) {
					assert.Contains(r, lost[0].Str, test.says)
				}
				assertNoTrialTwice(r, r.cape)
			})
		})
	}
}

func TestLostReplyCostsNothing(t *testing.T) {
	bubble(t, capedouble.Config{}, func(r *rig) {
		r.cape.Inject("/create/", 2, capedouble.LoseReply)
		r.start()
		path := r.order(`, "runs": 2`)
		r.await(path, store.Finished)
		assert.Empty(r, r.get(path+"/result").Get("trials.#.error").Array())
		assert.Len(r, r.cape.Submitted(), 2)
	})
}

func TestCancelWithdrawsAPendingTrial(t *testing.T) {
	for name, disabled := range map[string][]string{"allowed": nil, "forbidden": {"taskdelete"}} {
		t.Run(name, func(t *testing.T) {
			bubble(t, capedouble.Config{Disabled: disabled}, func(r *rig) {
				r.cape.Configure(func(c *capedouble.Config) { c.Guest = nil })
				r.start()
				path := r.order(`, "runs": 1`)
				r.pass(time.Minute)
				r.call(http.StatusOK, "POST", path+"/cancel", "")
				r.pass(time.Minute)
				assert.Len(r, r.cape.Tasks(), 1+len(disabled), "the parent, and a trial that may not be deleted")

				r.cape.Configure(func(c *capedouble.Config) { c.Guest = gatedGuest(runTime) })
				r.call(http.StatusOK, "POST", path+"/continue", "")
				assert.EqualValues(r, 1, r.await(path, store.Finished).Get("runs").Int())
				assert.Len(r, r.cape.Tasks(), 2)
			})
		})
	}
}

func TestListThatIgnoresOffsetsIsReadOnce(t *testing.T) {
	bubble(t, capedouble.Config{}, func(r *rig) {
		r.cape.Inject("/list/", -1, func(w http.ResponseWriter, request *http.Request, cape http.Handler) {
			request.URL.Path = "/apiv2/tasks/list/"
			cape.ServeHTTP(w, request)
		})
		task := r.cape.Add(userTask(1, "multi-path=1,multi-path-runs=1"))
		r.start()
		r.await("/"+r.of(task).Get("id").Str, store.Finished)
	})
}
