package chameleon

import (
	"math/bits"
	"slices"
	"time"
)

// A Strategy is one way in which a call goes wrong.
type Strategy uint8

// The strategies. Their order is part of the decision.
const (
	None     Strategy = iota
	Error             // the call is not made, and returns an error
	Delay             // the call is made after a wait of up to maxDelay
	Priority          // the caller gets the lowest priority
	Silence           // the call is not made, and returns success
	Length            // the buffer is shortened
	Bytes             // bytes of the buffer are changed
	Restrict          // the connection goes to the honeypot, or the backlog is shortened
	Offset            // the file pointer lands up to maxOffset bytes further on
)

var names = []string{"none", "error", "delay", "priority", "silence", "length", "bytes", "restrict", "offset"}

// String returns the name by which a pinned rule asks for the strategy.
func (s Strategy) String() string { return names[s] }

// Named returns the strategy of that name, or None.
func Named(name string) Strategy { return Strategy(max(slices.Index(names, name), 0)) }

// A Set of strategies has bit s for strategy s.
type Set uint16

// The paper's two sets.
const (
	NonIntrusive Set = 1<<Error | 1<<Delay | 1<<Priority
	Intrusive    Set = 1<<Silence | 1<<Length | 1<<Bytes | 1<<Restrict | 1<<Offset
)

// Has reports whether the set holds the strategy.
func (set Set) Has(s Strategy) bool { return set&(1<<s) != 0 }

// pick returns one member of a set that is not empty.
func (set Set) pick(draw uint32) Strategy {
	for range below(draw, uint32(bits.OnesCount16(uint16(set)))) {
		set &= set - 1
	}
	return Strategy(bits.TrailingZeros16(uint16(set)))
}

const (
	// maxDelay is the paper's: longer waits made network programs time out.
	maxDelay = 100 * time.Millisecond
	// maxOffset bounds how far a file pointer is moved.
	maxOffset = 64
	// garbleStride is the distance between the changed bytes of a buffer.
	garbleStride = 64
)

// An Amount settles what a strategy leaves open: which error, how long a wait.
type Amount uint32

// AmountAt returns the amount for calls from a site. It owes nothing to the
// seed, so that a pinned rule does just what the random one did, nor to the
// target, whose name may be random.
func AmountAt(site string) Amount {
	hash := uint32(2166136261) // FNV-1a
	for i := range len(site) {
		hash = (hash ^ uint32(site[i])) * 16777619
	}
	return Amount(mix(hash))
}

// Choice returns an index below n, such as that of an error among a call's documented ones.
func (a Amount) Choice(n int) int { return int(below(uint32(a), uint32(n))) }

// Delay returns a wait of 1 ms to maxDelay.
func (a Amount) Delay() time.Duration {
	return time.Duration(1+a.Choice(int(maxDelay/time.Millisecond))) * time.Millisecond
}

// Length returns a length from 1 to n-1, for n of 2 or more. A buffer never
// grows, which would reach memory that the caller did not offer.
func (a Amount) Length(n int) int { return 1 + a.Choice(n-1) }

// Offset returns a distance from 1 to maxOffset.
func (a Amount) Offset() int64 { return int64(1 + a.Choice(maxOffset)) }

// Garble changes one byte in every 64 of data, and one at least.
func (a Amount) Garble(data []byte) {
	for i := a.Choice(min(len(data), garbleStride)); i < len(data); i += garbleStride {
		data[i] ^= byte(1 + below(mix(uint32(a)+uint32(i)), 255))
	}
}
