package campaign_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

func TestFindingNothingNeverClearsASample(t *testing.T) {
	for want, program := range map[feedback.Verdict]toy{
		feedback.Inconclusive:    func(m *machine) { m.exists(`C:\a`) },
		feedback.NoExtraActivity: func(m *machine) { m.exists(`C:\a`); m.write("always") },
	} {
		result := explore(t, configFor(program, 1))
		assert.Empty(t, result.Findings)
		assert.Equal(t, want, result.Verdict)
		assert.NotRegexp(t, `(?i)benign|harmless|clean|safe`, result.Reason)
	}
}

func TestRuleThatWasNeverAskedTeachesNothing(t *testing.T) {
	config := configFor(toy(twoGates), 1)
	// Behind the first gate, the keyboard is not asked for, though the rule is right.
	config.Start.Rules = []policy.Rule{{Family: "keyboard", Op: policy.Retarget, Value: "0x407"}}
	result := explore(t, config)
	assert.Equal(t, []string{"the keyboard is German"}, result.Trials[1].Unused)
	assert.Equal(t, gatePuzzles[0].want, outline(result), diary(result))
}

func TestRealTimeIsTried(t *testing.T) {
	// CAPE's own run skips sleeps, so this sample spins there, and under any shorter delay.
	result := explore(t, configFor(toy(func(m *machine) {
		if m.TimedOut = m.text("delay", "", "5000").string != "1"; !m.TimedOut {
			m.write("out")
		}
	}), 1))
	require.Len(t, result.Findings, 1, diary(result))
	rules := result.Findings[0].Policy.Rules
	require.Len(t, rules, 1)
	assert.Equal(t, policy.Time, rules[0].Op)
	assert.EqualValues(t, "1", rules[0].Value)
}
