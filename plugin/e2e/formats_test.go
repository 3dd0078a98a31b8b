package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

// frozenRun holds the input and output of a real campaign, in format 1 of each.
const frozenRun = "../../testdata/formats/run-1"

func TestAFrozenCampaignGoesOn(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	out := t.TempDir()
	dump, err := os.ReadFile(frozenRun + "/journal.sql")
	require.NoError(t, err)
	db, err := sql.Open("sqlite", filepath.Join(out, "journal.db"))
	require.NoError(t, err)
	_, err = db.Exec(string(dump))
	require.NoError(t, err)
	require.NoError(t, db.Close())

	cmd := command(t, "run", "sample.sh", "--runner", "local", "--config", "multipath.conf", "--out", out)
	cmd.Dir = frozenRun
	got := finish(t, cmd)
	require.Zero(t, got.status, got.stderr)
	assert.Contains(t, got.stderr, "going on from the 20 runs")
	then, now := readResult(t, frozenRun), readResult(t, out)
	assert.Equal(t, then.Runs, now.Runs, "the settings give the budget")
	assert.Equal(t, then.Verdict, now.Verdict)
	require.Len(t, now.Findings, 1)
	assert.Equal(t, then.Findings[0].Policy, now.Findings[0].Policy)
	assert.Equal(t, then.Findings[0].Actions, now.Findings[0].Actions)

	replayed := replay(t, frozenRun+"/sample.sh", frozenRun+"/policies/1.json")
	require.Len(t, replayed.Actions, 1)
	assert.Equal(t, "/tmp/sample.marker", replayed.Actions[0].Target)
}

func TestOutsideValuesOpenASample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bwrap")
	mutator := filepath.Join(t.TempDir(), "site-names")
	build(mutator, "../../mutators/example")
	for flag, value := range map[string]string{"--dictionary": frozenRun + "/dictionary.txt", "--plugin": mutator} {
		out := t.TempDir()
		cmd := command(t, "run", frozenRun+"/sample.sh", "--runner", "local", "--runs", "20", "--out", out, flag, value)
		cmd.Env = append(cmd.Env, "SITE_HOSTS=ACME-HR-07,ACME-FIN-01")
		got := finish(t, cmd)
		require.Zero(t, got.status, got.stderr)
		assert.Contains(t, got.stdout, `only when the computer name is "ACME-FIN-01"`, flag)
	}
}
