package linux

import (
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

func TestStrategies(t *testing.T) {
	t.Parallel()
	type outcome struct{ written, read, changed, nice int }
	try := func(rules ...policy.Rule) (o outcome) {
		_, err := fmt.Sscan(probe(t, dynamic, "transfers", rules...).Stdout, &o.written, &o.read, &o.changed, &o.nice)
		require.NoError(t, err)
		return o
	}
	with := func(strategy string) outcome { return try(pinned("/tmp/data", strategy)) }
	nice := try().nice
	assert.Equal(t, outcome{256, 256, 0, nice}, with("delay"))
	assert.Equal(t, outcome{-1, -1, 0, nice}, with("error"))
	assert.Equal(t, outcome{256, 256, 0, 19}, with("priority"))
	assert.Equal(t, outcome{256, 0, 0, nice}, with("silence"))
	assert.InDelta(t, 128, with("length").written, 127)
	assert.InDelta(t, 6, with("bytes").changed, 2)
	assert.InDelta(t, 223.5, with("offset").read, 31.5)
}

func TestAShortenedWriteStillBreaksThePipe(t *testing.T) {
	t.Parallel()
	trace := shell(t, "(yes; echo $? >status) | true; exit $(($(cat status) - 128))", pinned("pipe", "length"))
	assert.EqualValues(t, syscall.SIGPIPE, trace.ExitCode)
}

func TestConnectionsGoToTheHoneypotOnly(t *testing.T) {
	t.Parallel()
	const fine = "bind=ok listen=ok connect=ok send=ok "
	restrict := pinned("127.0.0.2:7000", "restrict")
	assert.Equal(t, fine+"127.0.0.2", probe(t, dynamic, "network", restrict).Stdout)
	assert.Equal(t, fine+"127.0.0.9", probe(t, dynamic, "network", restrict, random("", policy.Random{Honeypot: "127.0.0.9"})).Stdout)
}

func TestPinnedErrorFailsEachAction(t *testing.T) {
	t.Parallel()
	const script = "echo >a && echo a; mkdir d && echo d; mv /etc/hosts b && echo b; rm /etc/group && echo c; id >/dev/null && echo e"
	for target, want := range map[string]string{"/tmp/a": "dbce", "/tmp/d": "abce", "/tmp/b": "adce", "/etc/group": "adbe", "id": "adbc"} {
		assert.Equal(t, want, strings.ReplaceAll(shell(t, script, pinned(target, "error")).Stdout, "\n", ""), target)
	}
	trace := probe(t, dynamic, "network", pinned("127.0.0.2:7000", "error"), pinned("name.test", "error"))
	assert.Subset(t, deeds(trace), []string{"net.listen 127.0.0.2:7000!", "net.connect 127.0.0.2:7000!", "net.resolve name.test!"})
	assert.NotContains(t, trace.Stdout, "ok")
}

func TestPinnedRulesRepeatRandomOnes(t *testing.T) {
	t.Parallel()
	tried := map[string]bool{}
	for seed := range uint32(12) {
		chance := probe(t, static, "transfers", random("/tmp/data", policy.Random{Seed: seed, Threshold: 0.5, Intrusive: seed%3 != 0}))
		var rules []policy.Rule
		for _, p := range chance.Perturbed {
			rule := pinned(p.Target, p.Strategy)
			rule.Site, tried[p.Strategy] = p.Site, true
			rules = append(rules, rule)
		}
		again := probe(t, static, "transfers", rules...)
		assert.Equal(t, chance.Stdout, again.Stdout)
		assert.Equal(t, chance.Perturbed, again.Perturbed)
	}
	assert.GreaterOrEqual(t, len(tried), 5)
}

// The program counts for itself. A third of intrusive perturbations shorten a write.
func TestRatesAndReplayAcrossThreadsAndChildren(t *testing.T) {
	t.Parallel()
	for _, threshold := range []float64{0.1, 0.5} {
		if threshold == 0.5 && !testkit.All() {
			continue
		}
		rule := random("/tmp/data", policy.Random{Seed: 5, Threshold: threshold, Intrusive: true})
		stdout := probe(t, dynamic, "rates", rule).Stdout
		var short [4]float64
		_, err := fmt.Sscan(stdout, &short[0], &short[1], &short[2], &short[3])
		require.NoError(t, err)
		want := 2000 * threshold / 3
		assert.InDeltaSlice(t, []float64{want, want, want, want}, short[:], 4*math.Sqrt(want))
		assert.NotEqual(t, short[:2], short[2:], "a child has chances of its own")
		assert.Equal(t, stdout, probe(t, dynamic, "rates", rule).Stdout)
	}
}

func TestProtectedFilesAreNeverTouched(t *testing.T) {
	t.Parallel()
	for _, intrusive := range []bool{false, true} {
		trace := probe(t, dynamic, "transfers", random("", policy.Random{Threshold: 1, Intrusive: intrusive, Protect: []string{"/tmp", "pipe"}}))
		assert.Empty(t, trace.Perturbed)
		assert.Regexp(t, "^256 256 0 ", trace.Stdout)
	}
}
