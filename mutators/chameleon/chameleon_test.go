package chameleon

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/mutators/policy"
)

const every = NonIntrusive | Intrusive

func TestRatesMatchTheThreshold(t *testing.T) {
	const calls = 200_000
	for _, threshold := range []float64{0, 0.01, 0.1, 0.5, 1} {
		for intrusive, set := range map[bool][]Strategy{
			false: {Error, Delay, Priority},
			true:  {Silence, Length, Bytes, Restrict, Offset},
		} {
			thread := New(SettingsOf(&policy.Random{Seed: 7, Threshold: threshold, Intrusive: intrusive}))
			seen := map[Strategy]float64{}
			for i := range calls {
				seen[thread.Decide(Call{Kind: i % 5, Strategies: every})]++
			}
			assert.InDelta(t, calls*(1-threshold), seen[None], 4*math.Sqrt(calls*threshold*(1-threshold)))
			for _, strategy := range set {
				share := calls * threshold / float64(len(set))
				assert.InDelta(t, share, seen[strategy], 4*math.Sqrt(share), "%v at %v", strategy, threshold)
			}
		}
	}
}

// Short programs make a few calls under each of many small seeds.
func TestFirstCallsAreFairAcrossSeedsAndChildren(t *testing.T) {
	parent := New(Settings{Threshold: certain / 10})
	var bySeed, byChild int
	for seed := range uint32(20_000) {
		if New(Settings{Seed: seed, Threshold: certain / 10}).Decide(Call{Strategies: every}) != None {
			bySeed++
		}
		if parent.Child().Decide(Call{Strategies: every}) != None {
			byChild++
		}
	}
	assert.InDelta(t, 2000, bySeed, 170)
	assert.InDelta(t, 2000, byChild, 170)
}

func TestDynamicThreshold(t *testing.T) {
	for _, c := range []struct {
		count, total uint32
		signature    bool
		want         uint32
	}{
		{99, 99, false, 100_000}, {69, 100, false, 100_000}, {70, 100, false, 840_000},
		{750, 1000, false, 900_000}, {80, 100, false, 950_000}, {1, 1, true, 950_000}, {70, 100, true, 950_000},
	} {
		thread := New(Settings{Dynamic: true})
		thread.counts[3], thread.total = c.count, c.total
		assert.Equal(t, c.want, thread.Child().threshold(Call{Kind: 3, Signature: c.signature}), "%+v", c)
	}
}

func TestOtherKindsOfCallChangeNothing(t *testing.T) {
	quiet, busy := New(Settings{Threshold: certain / 2}), New(Settings{Threshold: certain / 2})
	for range 100 {
		busy.Decide(Call{Kind: 1, Strategies: every})
		assert.Equal(t, quiet.Decide(Call{Strategies: every}), busy.Decide(Call{Strategies: every}))
	}
}

func TestOnlyStrategiesThatApplyAreChosen(t *testing.T) {
	thread := New(Settings{Threshold: certain, Intrusive: true})
	assert.Equal(t, None, thread.Decide(Call{Strategies: NonIntrusive}))
	assert.Equal(t, Offset, thread.Decide(Call{Strategies: NonIntrusive | 1<<Offset}))
	assert.Equal(t, Offset, Named("offset"))
	assert.Equal(t, None, Named("other"))
}

func TestAmountsStayInRange(t *testing.T) {
	for _, amount := range []Amount{0, math.MaxUint32, AmountAt("script")} {
		assert.Positive(t, amount.Delay())
		assert.LessOrEqual(t, amount.Delay(), maxDelay)
		assert.Equal(t, 1, amount.Length(2))
		data := []byte{0}
		amount.Garble(data)
		assert.NotZero(t, data[0])
		amount.Garble(nil)
	}
}
