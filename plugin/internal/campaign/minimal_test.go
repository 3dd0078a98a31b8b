package campaign_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// nested reads a value, if its key exists. A rule on the value makes the key.
func nested(m *machine) {
	const key, value = `HKCU\Acme`, `HKCU\Acme\Enabled`
	implied := slices.ContainsFunc(m.Policy.Rules, func(r policy.Rule) bool { return r.Subject == value && r.Op != policy.Fail })
	if (m.ask("key", key, policy.Answer{}).Found || implied) && m.ask("value", value, policy.Answer{}).Found {
		m.write("out")
	}
}

func TestImpliedRuleIsDropped(t *testing.T) {
	for seed := range uint64(4) {
		result := explore(t, configFor(toy(nested), seed))
		require.Len(t, result.Findings, 1, diary(result))
		require.Len(t, result.Findings[0].Rules, 1, diary(result))
		assert.Equal(t, "value", result.Findings[0].Policy.Rules[0].Family)
	}
}

func TestStandInGivesWayToAbsence(t *testing.T) {
	config := configFor(toy(func(m *machine) {
		if !m.stillExists(`C:\vbox`) && !slices.Contains(m.processes(), "python.exe") {
			m.write("out")
		}
	}), 1)
	config.Start.Rules = []policy.Rule{
		{Family: "file", Subject: `C:\vbox`, Op: policy.Retarget, Value: `C:\vbox~1`},
		{Family: "processes", Op: policy.Edit, Remove: []string{"python.exe"}, Add: []string{"other.exe"}},
	}
	result := explore(t, config)
	assert.Equal(t, []string{`revealed out <- C:\vbox does not exist & the list of processes lacks python.exe`}, outline(result), diary(result))
}

func TestLongEditIsShortened(t *testing.T) {
	result := explore(t, configFor(toy(func(m *machine) {
		if len(m.processes()) > 5 {
			m.write("out")
		}
	}), 1))
	require.Len(t, result.Findings, 1, diary(result))
	require.Len(t, result.Findings[0].Rules, 1)
	assert.Len(t, result.Findings[0].Policy.Rules[0].Add, 4, diary(result))
}

func TestStumbleRanksLast(t *testing.T) {
	result := explore(t, configFor(toy(func(m *machine) {
		log := `C:\Work\log.txt`
		if !m.stillExists(`C:\Work`) {
			log = `C:\spare.log`
		}
		m.write(log)
		if m.exists(`C:\a`) && m.exists(`C:\b`) {
			m.write("out")
		}
	}), 1))
	require.Len(t, result.Findings, 2, diary(result))
	assert.Equal(t, "out", result.Findings[0].Actions[0].Target)
	assert.Less(t, result.Findings[1].FirstRun, result.Findings[0].FirstRun)
}

func TestStumbleIsNoHiddenActivity(t *testing.T) {
	for spare, want := range map[string]feedback.Verdict{
		`C:\spare.log`: feedback.NoExtraActivity,
		`C:\ProgramData\Microsoft\Windows\Start Menu\Programs\Startup\a.exe`: feedback.StrongAdditions,
	} {
		result := briefly(t, func(m *machine) {
			path := `C:\Work\log.txt`
			if !m.stillExists(`C:\Work`) {
				path = spare
			}
			m.write(path)
		})
		require.Len(t, result.Findings, 1, diary(result))
		assert.True(t, result.Findings[0].Confirmed)
		assert.Equal(t, want, result.Verdict, result.Reason)
	}
}
