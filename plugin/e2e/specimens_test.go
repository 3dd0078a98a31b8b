package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

// searchedInCI, as a line of a specimen, has make test search it too.
const searchedInCI = "// ci: search"

// eachSpecimen runs a test for each NAME.json in testdata/specimens, at both widths.
func eachSpecimen(t *testing.T, test func(t *testing.T, name, policyFile string, bits int)) {
	t.Parallel()
	policies, err := filepath.Glob(testkit.Path(t, "testdata/specimens/*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, policies)
	for _, policyFile := range policies {
		name := strings.TrimSuffix(filepath.Base(policyFile), ".json")
		for _, bits := range []int{32, 64} {
			t.Run(fmt.Sprintf("%s/%d", name, bits), func(t *testing.T) {
				t.Parallel()
				test(t, name, policyFile, bits)
			})
		}
	}
}

func TestReplay(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, name, policyFile string, bits int) {
		sample := specimen(t, name, bits)
		assert.False(t, hasMarker(replay(t, sample, emptyPolicy).Actions, name), "it is open without a policy")
		opened := replay(t, sample, policyFile)
		assert.True(t, hasMarker(opened.Actions, name), "its policy does not open it: %+v", opened)
	})
}

func TestSearch(t *testing.T) {
	eachSpecimen(t, func(t *testing.T, name, policyFile string, bits int) {
		source, err := os.ReadFile(strings.TrimSuffix(policyFile, "json") + "c")
		require.NoError(t, err)
		if !testkit.All() && !bytes.Contains(source, []byte(searchedInCI)) {
			t.Skip("make test-all searches it")
		}
		minimal, err := policy.Load(policyFile)
		require.NoError(t, err)
		requireOpened(t, specimen(t, name, bits), name, len(minimal.Rules))
	})
}

func TestIndifferentSpecimenGivesNoFinding(t *testing.T) {
	t.Parallel()
	result, _ := explore(t, specimen(t, "testdata/probes/local_indifferent.c", 64), t.TempDir())
	assert.NotEmpty(t, result.Baseline.Queries)
	assert.NotEmpty(t, result.Baseline.Actions)
	assert.Empty(t, result.Findings)
	assert.Equal(t, feedback.Verdict("no-extra-activity"), result.Verdict, result.Reason)
}
