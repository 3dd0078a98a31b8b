package campaign_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/mutators/operators"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// digests wants three particular answers, among hints that all mislead. Only its
// blocks show that one was right, and the last of them runs for any answer.
func digests(m *machine) {
	mislead := func(t policy.Type, values ...policy.Value) {
		for _, v := range values {
			q := &m.Queries[len(m.Queries)-1]
			q.Hints = append(q.Hints, policy.Hint{Value: v, Type: t, Static: true})
		}
	}
	m.block(9)
	user := m.user()
	mislead(policy.Text, "Stage", "Acme")
	computer := m.text("computer", "", "PC")
	mislead(policy.Text, "Stage", "Acme")
	var setting policy.Answer
	if m.ask("key", `HKCU\Acme`, policy.Answer{}).Found {
		m.block(8)
		setting = m.ask("value", `HKCU\Acme\Stage`, policy.Answer{})
		mislead(policy.Number, "2166136261", "1290143948", "724440748")
	}
	for i, met := range []bool{user.string == "sandbox", computer.string == "SANDBOX", setting.Found} {
		if !met {
			return
		}
		m.block(uint32(i))
	}
	if setting.Value == "0" && setting.Type == policy.Text {
		m.write("out")
	}
}

func TestBlocksAreFollowed(t *testing.T) {
	const campaigns = 4
	total := 0
	for seed := range uint64(campaigns) {
		config := configFor(toy(digests), seed)
		config.Mutator = operators.New(operators.Sources{Sample: []byte("\x00blocks\x00marker\x00")})
		total += exploreUntil(t, config, anyFinding).Runs
	}
	assert.Less(t, float64(total)/campaigns, 30.0, "mean runs until the action shows")
}
