package outdir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
)

func claimOn(url string) Claim {
	return Claim{Sample: campaign.SampleInfo{SHA256: "1"}, Settings: map[string]string{"cape": url}}
}

// visit returns the id of the campaign that the folder gave.
func visit(t *testing.T, path string, claim Claim, entries ...campaign.Entry) string {
	t.Helper()
	dir, err := Open(path, claim)
	require.NoError(t, err)
	for _, entry := range entries {
		require.NoError(t, dir.Journal.Append(entry))
	}
	require.NoError(t, dir.Close())
	return dir.Campaign
}

func TestWhichCampaignGoesOn(t *testing.T) {
	path := t.TempDir()
	started := campaign.Entry{}
	failed := visit(t, path, claimOn("a"), started, campaign.Entry{Ended: true, Error: "the guest died"})
	mistyped := visit(t, path, claimOn("a"), started)
	assert.NotEqual(t, failed, mistyped, "failed runs are not held against a new try")
	assert.Equal(t, mistyped, visit(t, path, claimOn("a")), "a submitted trial can be adopted")

	working := visit(t, path, claimOn("b"), started, campaign.Entry{Ended: true, Trace: &feedback.Trace{}})
	assert.NotEqual(t, mistyped, working)
	_, err := Open(path, claimOn("c"))
	assert.ErrorContains(t, err, `with --cape "b", not "c"`)
	assert.Equal(t, working, visit(t, path, claimOn("b")))
}

func TestAnUnusedFolderIsNotLeftBehind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	visit(t, path, claimOn("a"))
	assert.NoDirExists(t, path)
}

func TestOtherFilesAreNotOverwritten(t *testing.T) {
	path := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(path, "report.html"), []byte("CAPE's"), 0o600))
	_, err := Open(path, claimOn("a"))
	assert.ErrorContains(t, err, "report.html that would be overwritten")
	assert.NoFileExists(t, filepath.Join(path, databaseFile))
}
