// Package chameleon decides which calls go wrong in the uncertain environment,
// and how (Sun et al., "A Praise for Defensive Programming", section 3). It uses
// unsigned integers only, so that the hook layer's C can decide alike: both are
// held to the vectors in testdata/chameleon.
//
// It is internal to multipath, and may change in any release.
package chameleon

import (
	"math"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// certain is the threshold at which every call is perturbed: thresholds and
// frequencies are in millionths.
const certain = 1_000_000

// The paper's parameters for the dynamic threshold.
const (
	defaultThreshold = 100_000   // t_d
	maxThreshold     = 950_000   // t_max, and t_A1 to t_A3
	minFrequency     = 700_000   // F_min
	minCalls         = 100       // N_min
	coefficient      = 1_200_000 // p
)

// Kinds bounds Call.Kind.
const Kinds = 64

// Settings are a random rule, in the integers that the decision works with.
type Settings struct {
	Seed      uint32 `json:"seed"`
	Threshold uint32 `json:"threshold"`
	Dynamic   bool   `json:"dynamic"`
	Intrusive bool   `json:"intrusive"`
}

// SettingsOf converts a valid rule's settings.
func SettingsOf(r *policy.Random) Settings {
	return Settings{r.Seed, uint32(math.Round(r.Threshold * certain)), r.Dynamic, r.Intrusive}
}

// Usable returns those of a call's strategies that the settings allow.
func (s Settings) Usable(strategies Set) Set {
	if s.Intrusive {
		return strategies & Intrusive
	}
	return strategies & NonIntrusive
}

// A Call is what the decision knows of a call on something that is not protected.
type Call struct {
	// Kind numbers the calls that are counted together, such as all forms of write.
	Kind int
	// Strategies are those that can be applied to this call.
	Strategies Set
	// Signature says that the call writes an executable's header, redirects a
	// standard stream, or removes or replaces a system binary.
	Signature bool
}

// A Thread decides for the calls of one thread, as the paper's counters are in
// the kernel's record of a task. How threads interleave then changes nothing.
type Thread struct {
	settings Settings
	stream   uint32
	children uint32
	total    uint32
	counts   [Kinds]uint32
}

// New returns the first thread of a run.
func New(settings Settings) *Thread {
	return &Thread{settings: settings, stream: mix(settings.Seed + golden)}
}

// Child returns the next thread or process that t starts. It inherits the
// counts, without which no member of a fork bomb would ever seem busy.
func (t *Thread) Child() *Thread {
	t.children++
	child := *t
	child.stream, child.children = mix(^t.stream+t.children*golden), 0
	return &child
}

// Decide counts the call, and returns the strategy to apply to it, or None.
func (t *Thread) Decide(call Call) Strategy {
	t.total++
	t.counts[call.Kind]++
	// Each kind of call has a sequence of its own, so that one read more or
	// less, as pipes cause, does not shift the fate of every later call.
	draw := mix(mix(t.stream+uint32(call.Kind)) + t.counts[call.Kind]*golden)
	usable := t.settings.Usable(call.Strategies)
	if usable == 0 || below(draw, certain) >= t.threshold(call) {
		return None
	}
	return usable.pick(mix(draw + golden))
}

// threshold is that of a call which has been counted.
func (t *Thread) threshold(call Call) uint32 {
	if !t.settings.Dynamic {
		return t.settings.Threshold
	}
	if call.Signature {
		return maxThreshold
	}
	if t.total < minCalls {
		return defaultThreshold
	}
	frequency := uint64(t.counts[call.Kind]) * certain / uint64(t.total)
	if frequency < minFrequency {
		return defaultThreshold
	}
	return uint32(min(frequency*coefficient/certain, maxThreshold))
}

// golden and mix make the generator SplitMix32: a counter that steps by
// golden, through MurmurHash3's finaliser.
const golden = 0x9e3779b9

func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// below scales a draw to the range from 0 to n-1.
func below(draw, n uint32) uint32 { return uint32(uint64(draw) * uint64(n) >> 32) }
