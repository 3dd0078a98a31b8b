package campaign_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

func TestPathBuiltFromAForgedVariableIsNoFindingOfItsOwn(t *testing.T) {
	config := configFor(toy(func(m *machine) {
		folder := m.text("variable", "APPDATA", `C:\Roaming`)
		// The hook layer sets a variable before the sample starts, and so cannot tell the real value.
		if q := &m.Queries[folder.query]; q.Forced != nil {
			q.Real.Value = ""
		}
		if m.exists(`C:\a`) && folder.string != "" {
			m.write(folder.string + `\out`)
		}
	}), 1)
	config.Start.Rules = []policy.Rule{
		{Family: "variable", Subject: "APPDATA", Op: policy.Retarget, Value: `D:\Else\Where`},
		{Family: "file", Subject: `C:\a`, Op: policy.Succeed},
	}
	config.Strategy = "bluepill"
	result := explore(t, config)
	assert.Equal(t, []string{`revealed C:\Roaming\out <- C:\a exists`}, outline(result), diary(result))
}

func TestRuleThatBreaksEveryCallAtASiteIsNoEvasion(t *testing.T) {
	config := configFor(toy(func(m *machine) {
		name := m.randomName()
		if there := m.stillExists(name); there && m.write(name) {
			m.Actions[0].Site = m.Queries[len(m.Queries)-1].Site // one call both asks and writes
		}
	}), 1)
	result := explore(t, config)
	assert.Empty(t, outline(result), diary(result))
}

func TestKeyThatFailsToOpenIsNotMade(t *testing.T) {
	config := configFor(toy(func(m *machine) {
		m.write("log")
		// As the hook layer reports a call that opens a key, or else makes it.
		if m.do(catalog.KeyCreate, `HKCU\Run`) {
			m.Actions = m.Actions[:1]
		}
	}), 1)
	config.Start.Rules = []policy.Rule{{Family: catalog.Calls, Subject: `HKCU\Run`, Op: policy.Perturb, Value: "error"}}
	result := explore(t, config)
	assert.Empty(t, outline(result), diary(result))
}
