package campaign_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

var errKilled = errors.New("killed")

// A journal keeps entries as JSON, and stands for the process's end by failing.
type journal struct {
	lines [][]byte
	// killAt is the number of entries at which the process dies, or 0. With
	// written, that is just after the last was stored, and otherwise just before.
	killAt  int
	written bool
}

func (j *journal) Entries() ([]campaign.Entry, error) {
	entries := make([]campaign.Entry, len(j.lines))
	for i, line := range j.lines {
		if err := json.Unmarshal(line, &entries[i]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (j *journal) Append(entry campaign.Entry) error {
	dies := len(j.lines)+1 == j.killAt
	line, err := json.Marshal(entry)
	if !dies || j.written {
		j.lines = append(j.lines, line)
	}
	if dies {
		return errKilled
	}
	return err
}

func seedRapid(t *testing.T, checks string) {
	if seeds() > 1 {
		checks = "100"
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": checks, "rapid.nofailfile": "true"} {
		require.NoError(t, flag.Set(name, value))
	}
}

// survive runs the campaign to its end through some kills. Each process may
// change its settings.
func survive(t *rapid.T, config campaign.Config, restart func(*campaign.Config)) *campaign.Result {
	j := &journal{}
	config.Journal = j
	for range rapid.IntRange(1, 4).Draw(t, "kills") {
		j.killAt, j.written = len(j.lines)+rapid.IntRange(1, 15).Draw(t, "entries"), rapid.Bool().Draw(t, "written")
		if _, err := campaign.Run(t.Context(), config); err != nil {
			require.ErrorIs(t, err, errKilled)
		}
		restart(&config)
	}
	j.killAt = 0
	result, err := campaign.Run(t.Context(), config)
	require.NoError(t, err)
	return result
}

func timeless(t require.TestingT, result *campaign.Result) string {
	for i := range result.Trials {
		result.Trials[i].Took = 0
	}
	return toJSON(t, result)
}

func TestKilledCampaignEndsAsItWouldHave(t *testing.T) {
	seedRapid(t, "8")
	rapid.Check(t, func(t *rapid.T) {
		config := configFor(toy(twoGates), rapid.Uint64().Draw(t, "seed"))
		config.Strategy, config.Budget.Runs = rapid.SampledFrom(campaign.Strategies()).Draw(t, "strategy"), 25
		whole, err := campaign.Run(t.Context(), config)
		require.NoError(t, err)
		assert.JSONEq(t, timeless(t, whole), timeless(t, survive(t, config, func(*campaign.Config) {})))
	})
}

func TestUnfinishedTrialsAreTakenUp(t *testing.T) {
	seedRapid(t, "8")
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, takeUpUnfinishedTrials) })
}

func takeUpUnfinishedTrials(t *rapid.T) {
	var mu sync.Mutex
	submitted := map[int]string{}
	config := configFor(runnerFunc(func(ctx context.Context, trial runner.Trial) (*feedback.Trace, error) {
		mu.Lock()
		if earlier, again := submitted[trial.Number]; again {
			assert.True(t, trial.Resumed)
			assert.Equal(t, earlier, toJSON(t, trial))
		}
		submitted[trial.Number] = toJSON(t, trial)
		mu.Unlock()
		return slow(toy(oneGate)).Run(ctx, trial)
	}), rapid.Uint64().Draw(t, "seed"))
	config.Budget.Runs, config.Jobs = 30, 4
	builtIn := config.Mutator
	result := survive(t, config, func(config *campaign.Config) {
		config.Jobs = rapid.IntRange(1, 6).Draw(t, "jobs")
		most := rapid.IntRange(1, 5).Draw(t, "offers")
		config.Mutator = mutatorFunc(func(ctx context.Context, q policy.Query) ([]mutators.Offer, error) {
			offers, err := builtIn.Offer(ctx, q)
			offers = offers[:min(most, len(offers))]
			slices.Reverse(offers)
			return offers, err
		})
	})
	assert.Len(t, submitted, result.Runs)
	assert.LessOrEqual(t, result.Runs, 30)
	assert.Equal(t, oneFinding, outline(result), diary(result))
}

func TestLargerBudgetContinues(t *testing.T) {
	config := configFor(toy(twoGates), 1)
	config.Journal, config.Budget.Runs = &journal{}, 5
	short := explore(t, config)
	assert.JSONEq(t, toJSON(t, short), toJSON(t, explore(t, config)), "the same budget makes no run")

	config.Budget.Runs = 30
	long := explore(t, config)
	assert.Equal(t, toJSON(t, short.Trials), toJSON(t, long.Trials[:5]))
	assert.Equal(t, gatePuzzles[0].want, outline(long), diary(long))
}

func TestDamagedJournalIsRefused(t *testing.T) {
	j := &journal{}
	config := configFor(toy(oneGate), 1)
	config.Journal, config.Budget.Runs = j, 3
	explore(t, config)
	j.lines = slices.Delete(j.lines, 2, 3)
	_, err := campaign.Run(t.Context(), config)
	assert.ErrorContains(t, err, "the journal is damaged: entry 3, about run 2")
}
