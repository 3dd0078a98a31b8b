package capeclient

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/cape-multipath/multipath/internal/pause"
)

const (
	// window is the span over which CAPE counts requests by default.
	window = time.Minute
	// probeAfter accepted requests in a row, the learnt pace is doubled, in case
	// the limit was raised. CAPE does not count a refused request, so a wrong
	// guess costs one refusal in about 20 requests.
	probeAfter = 20
	// A learnt interval below this no longer slows anyone, and is forgotten.
	negligible = 20 * time.Millisecond
	// The longest span over which CAPE can count.
	longestPause = 24 * time.Hour
)

// A budget hands out turns to make a request, first come first served.
type budget struct {
	turn    chan struct{}
	limiter *rate.Limiter
	ceiling rate.Limit

	mu       sync.Mutex
	accepted []time.Time   // within the last window
	streak   int           // requests accepted since the pace last changed
	interval time.Duration // learnt from refusals
	pause    time.Duration // the last one, while CAPE keeps refusing
	resume   time.Time
}

func newBudget(perMinute int) *budget {
	ceiling := rate.Inf
	if perMinute > 0 {
		ceiling = rate.Every(time.Minute / time.Duration(perMinute))
	}
	return &budget{turn: make(chan struct{}, 1), limiter: rate.NewLimiter(ceiling, 1), ceiling: ceiling}
}

// wait returns when the caller may make a request. Only the head of the queue
// holds a reservation, so a change of pace applies to all who are waiting.
func (b *budget) wait(ctx context.Context) error {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	b.mu.Lock()
	resume := b.resume
	b.mu.Unlock()
	if err := pause.For(ctx, time.Until(resume)); err != nil {
		return err
	}
	return pause.For(ctx, b.limiter.Reserve().Delay())
}

// accept notes a request that CAPE let through.
func (b *budget) accept() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accepted = append(b.recent(), time.Now())
	b.pause = 0
	if b.streak++; b.streak >= probeAfter {
		b.setInterval(b.interval / 2)
	}
}

// refuse notes a request that CAPE throttled, and the pause that it asked for, if any.
func (b *budget) refuse(asked time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	switch {
	case asked > 0:
		b.pause = min(asked, longestPause)
	case now.Before(b.resume):
		return // it was on its way when another was refused
	default:
		b.pause = min(max(2*b.pause, time.Second), window)
	}
	b.resume = now.Add(b.pause)
	// The requests that were let through used up the time from the first of
	// them to the end of the pause.
	if b.accepted = b.recent(); len(b.accepted) > 0 {
		b.setInterval(min(b.resume.Sub(b.accepted[0]), window) / time.Duration(len(b.accepted)))
	}
}

func (b *budget) recent() []time.Time {
	first, _ := slices.BinarySearchFunc(b.accepted, time.Now().Add(-window), time.Time.Compare)
	return b.accepted[first:]
}

func (b *budget) setInterval(interval time.Duration) {
	if interval < negligible {
		interval = 0
	}
	b.interval, b.streak = interval, 0
	b.limiter.SetLimit(min(rate.Every(interval), b.ceiling))
}

func (b *budget) reason() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	const fix = "make it a staff user, or raise the subscription in its CAPE profile"
	switch {
	case b.interval > 0:
		return fmt.Sprintf("CAPE throttles this user to about %.0f requests a minute: %s", float64(time.Minute)/float64(b.interval), fix)
	case time.Now().Before(b.resume):
		return "CAPE throttles this user: " + fix
	}
	return ""
}

var availableIn = regexp.MustCompile(`available in (\d+) second`)

// retryAfter returns the pause that a refusal asks for. Its body says the same
// as its header, which a proxy may drop.
func retryAfter(header http.Header, body []byte) time.Duration {
	text := header.Get("Retry-After")
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	if match := availableIn.FindSubmatch(body); text == "" && match != nil {
		text = string(match[1])
	}
	seconds, _ := strconv.ParseInt(text, 10, 32) // zero if unreadable, and clamped if huge
	return time.Duration(seconds) * time.Second
}
