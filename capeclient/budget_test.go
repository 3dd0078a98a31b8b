package capeclient_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/capeclient"
	"github.com/cape-multipath/multipath/internal/capedouble"
)

// These tests run on synctest's clock, so their times are exact.

func TestCallersShareTheLimitThatCAPESets(t *testing.T) {
	for _, silent := range []bool{false, true} {
		t.Run(fmt.Sprintf("NoRetryAfter=%v", silent), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const callers, each = 5, 40
				cape := capedouble.New(t, capedouble.Config{PerMinute: 5, NoRetryAfter: silent})
				reasons := make(chan string, 1000)
				client, err := capeclient.New(capeclient.Config{URL: cape.URL, Transport: cape, OnThrottle: func(r string) { reasons <- r }})
				require.NoError(t, err)
				start, took := time.Now(), make([]time.Duration, callers)
				var group sync.WaitGroup
				for i := range callers {
					group.Go(func() {
						for range each {
							_, err := client.Submit(t.Context(), sample)
							assert.NoError(t, err)
						}
						took[i] = time.Since(start)
					})
				}
				group.Wait()
				t.Logf("%v, %d refusals", took, len(reasons))
				assert.Len(t, cape.Submitted(), callers*each)
				assert.Less(t, slices.Max(took), 48*time.Minute, "the limit allows 39")
				assert.Less(t, slices.Max(took)-slices.Min(took), 10*time.Minute, "they take turns")
				assert.Less(t, len(reasons), callers*each/3)
				assert.Contains(t, <-reasons, "subscription")
				assert.Contains(t, client.Throttled(), "requests a minute")
			})
		})
	}
}

func TestLiftedLimitIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cape, client := connect(t, capedouble.Config{PerMinute: 5})
		cape.Add(capedouble.Task{})
		for range 6 {
			require.NoError(t, status(t.Context(), client))
		}
		require.Contains(t, client.Throttled(), "about 5 requests a minute")
		cape.Configure(func(c *capedouble.Config) { c.PerMinute = 0 })
		for range 200 {
			require.NoError(t, status(t.Context(), client))
		}
		assert.Empty(t, client.Throttled())
	})
}

func TestPauseIsTheOneAskedFor(t *testing.T) {
	for want, fault := range map[time.Duration]func() capedouble.Fault{
		7 * time.Second: func() capedouble.Fault { return answer(429, "", "Retry-After", "7") },
		9 * time.Second: func() capedouble.Fault { return answer(429, `{"detail":"Expected available in 9 seconds."}`) },
		time.Second:     func() capedouble.Fault { return answer(429, "", "Retry-After", "soon") },
		24 * time.Hour:  func() capedouble.Fault { return answer(429, "", "Retry-After", "99999999999999") },
		90 * time.Second: func() capedouble.Fault {
			return answer(429, "", "Retry-After", time.Now().Add(90*time.Second).UTC().Format(http.TimeFormat))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			cape, client := connect(t, capedouble.Config{})
			cape.Add(capedouble.Task{})
			cape.Inject("/", 1, fault())
			start := time.Now()
			require.NoError(t, status(t.Context(), client))
			assert.Equal(t, want, time.Since(start))
		})
	}
}

func TestOwnCapAvoidsRefusalsAndYieldsToTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cape := capedouble.New(t, capedouble.Config{PerMinute: 5})
		cape.Add(capedouble.Task{})
		client, err := capeclient.New(capeclient.Config{URL: cape.URL, Transport: cape, RequestsPerMinute: 4})
		require.NoError(t, err)
		for range 30 {
			require.NoError(t, status(t.Context(), client))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, status(ctx, client), context.DeadlineExceeded)
		assert.Len(t, cape.Requests(), 30)
	})
}
