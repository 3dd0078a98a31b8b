package supervisor

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// shortestDelay is above the naps of language runtimes (Go's are up to 10
	// ms), which would spin and make the clocks race if they were skipped.
	shortestDelay = 20 * time.Millisecond
	// longestDelay keeps sums of durations from overflowing.
	longestDelay = 10 * 365 * 24 * time.Hour
	// Past busyClock reads of a process, only one in that many is traced to its site.
	busyClock = 512
)

// A clock is how far the sample's time is ahead of the machine's. One skew
// stands behind every source.
type clock struct {
	// The machine's date and uptime as the run began.
	date, uptime time.Duration
	skipped      time.Duration
}

func newClock() clock {
	return clock{date: now(unix.CLOCK_REALTIME), uptime: now(unix.CLOCK_BOOTTIME)}
}

func now(id int) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(int32(id), &t) // callers name clocks that exist
	return time.Duration(t.Nano())
}

// familyOf returns "" for the clocks of CPU time, which no rule moves.
func familyOf(id int) string {
	switch id {
	case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_TAI:
		return familyDate
	case unix.CLOCK_MONOTONIC, unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_MONOTONIC_COARSE, unix.CLOCK_BOOTTIME:
		return familyUptime
	}
	return ""
}

// shift returns how far a clock is ahead. A rule gives its value as the run began.
func (c *call) shift(id int) time.Duration {
	family := familyOf(id)
	if family == "" {
		return 0
	}
	r := c.rule(family)
	if r == nil {
		return c.clock.skipped
	}
	c.applied(r)
	began := c.clock.date
	if family == familyUptime {
		began = c.clock.uptime
	}
	const latest = math.MaxInt64/uint64(time.Second) - uint64(2*longestDelay/time.Second)
	shift := time.Duration(min(r.number(), latest))*time.Second - began + c.clock.skipped
	return max(shift, -now(id))
}

func (c *call) askUptime() time.Duration {
	c.ask(familyUptime, number(uint64(c.clock.uptime/time.Second)))
	return c.shift(unix.CLOCK_BOOTTIME)
}

func (c *call) readClock() reply {
	id := unix.CLOCK_REALTIME
	if c.number == unix.SYS_CLOCK_GETTIME {
		id = c.integer(0)
	}
	// The monotonic clocks are read to measure spans, and so are no query.
	if familyOf(id) == familyDate || id == unix.CLOCK_BOOTTIME {
		if c.task.clockReads++; c.task.clockReads < busyClock || c.task.clockReads%busyClock == 0 {
			c.askClock(id)
		}
	}
	shift := c.shift(id)
	if shift == 0 {
		return proceed
	}
	told := int64(now(id) + shift)
	switch {
	case c.number == unix.SYS_CLOCK_GETTIME:
		return c.store(c.args[1], unix.NsecToTimespec(told), returns(0))
	case c.number == unix.SYS_TIME && c.args[0] == 0:
		return returns(told / 1e9)
	case c.number == unix.SYS_TIME:
		return c.store(c.args[0], told/1e9, returns(told/1e9))
	case c.args[0] == 0:
		return proceed
	case c.args[1] != 0:
		c.store(c.args[1], uint64(0), proceed) // the time zone, which the kernel leaves at UTC
	}
	return c.store(c.args[0], unix.NsecToTimeval(told-told%1000), returns(0))
}

func (c *call) askClock(id int) {
	if id == unix.CLOCK_BOOTTIME {
		c.askUptime()
	} else {
		c.ask(familyDate, number(uint64(c.clock.date/time.Second)))
	}
}

// A wait is a sleep in any of its forms.
type wait struct {
	length time.Duration
	// remainder is where the time left is written if the wait is cut short, or zero.
	remainder uint64
	// shifted marks a deadline on a clock that the kernel sees differently.
	shifted bool
}

func (c *call) timespec(address uint64) (time.Duration, bool) {
	var t unix.Timespec
	ok := c.load(address, &t) && t.Sec >= 0 && t.Nsec >= 0 && t.Nsec < 1e9
	return time.Duration(min(t.Sec, math.MaxInt64/int64(time.Second)-1))*time.Second + time.Duration(t.Nsec), ok
}

// waitAsked returns false for a wait without end, and for one that the kernel will refuse.
func (c *call) waitAsked() (w wait, ok bool) {
	switch c.number {
	case unix.SYS_NANOSLEEP:
		w.length, ok = c.timespec(c.args[0])
		w.remainder = c.args[1]
	case unix.SYS_CLOCK_NANOSLEEP:
		id := c.integer(0)
		w.length, ok = c.timespec(c.args[2])
		if ok = ok && familyOf(id) != ""; c.integer(1)&unix.TIMER_ABSTIME == 0 {
			w.remainder = c.args[3]
		} else if ok {
			shift := c.shift(id)
			w.length, w.shifted = max(w.length-now(id)-shift, 0), shift != 0
		}
	case unix.SYS_POLL:
		w.length, ok = time.Duration(c.integer(2))*time.Millisecond, c.integer(2) >= 0
	case unix.SYS_PPOLL:
		w.length, ok = c.timespec(c.args[2])
	case unix.SYS_PSELECT6:
		w.length, ok = c.timespec(c.args[4])
	case unix.SYS_SELECT:
		var t unix.Timeval
		ok = c.load(c.args[4], &t) && t.Sec >= 0 && t.Usec >= 0
		w.length = time.Duration(t.Nano())
	}
	return w, ok && w.length >= 0 && w.length < longestDelay
}

func (c *call) sleep() reply {
	w, ok := c.waitAsked()
	if !ok {
		return proceed
	}
	factor := 1.0
	if w.length >= shortestDelay {
		if r := c.ask(familyDelay, number(uint64(w.length.Milliseconds()))); r != nil {
			factor, _ = strconv.ParseFloat(string(r.Value), 64) // the policy is valid
		}
	}
	if factor == 1 && !w.shifted {
		return proceed
	}
	held := time.Duration(min(float64(w.length)*factor, float64(longestDelay)))
	// Threads that sleep side by side skip the same stretch of time once.
	skipped := min(c.clock.skipped+w.length-held, longestDelay)
	return c.inBackground(func() reply {
		for end := time.Now().Add(held); time.Until(end) > 0; {
			if time.Sleep(min(time.Until(end), patience)); time.Until(end) > 0 && c.disturbed() {
				return c.interrupt(w, time.Duration(float64(time.Until(end))/factor))
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.clock.skipped = max(c.clock.skipped, skipped)
		return returns(0)
	})
}

func (c *call) interrupt(w wait, left time.Duration) reply {
	if w.remainder == 0 {
		return fails(unix.EINTR)
	}
	return c.store(w.remainder, unix.NsecToTimespec(int64(max(left, 0))), fails(unix.EINTR))
}

// awaitFutex moves a deadline from the sample's clock to the kernel's. Without
// it, a timed wait under a date a year ahead would take a year.
func (c *call) awaitFutex() reply {
	const onRealTime = 256
	id := unix.CLOCK_MONOTONIC
	if c.integer(1)&onRealTime != 0 {
		id = unix.CLOCK_REALTIME
	}
	address := c.args[3]
	if deadline, ok := c.timespec(address); ok && c.shift(id) != 0 && deadline-now(id)-c.shift(id) < longestDelay {
		patched, _ := binary.Append(nil, binary.LittleEndian, unix.NsecToTimespec(int64(max(deadline-c.shift(id), 0))))
		c.task.patch = &patch{c.memory, address, c.memory.Read(address, len(patched)), patched}
		c.memory.Write(address, patched)
	}
	return proceed
}
