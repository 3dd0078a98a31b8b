package guest_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/runner/wine"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

// run builds a C file, named from the repository's root, and runs it on Wine.
func run(t testing.TB, source string, bits int, trial runner.Trial) *feedback.Trace {
	t.Helper()
	testkit.NeedWine(t)
	r, err := wine.New(t.Context(), testkit.Specimen(t, source, bits), wine.Options{})
	require.NoError(t, err)
	trace, err := r.Run(t.Context(), trial)
	require.NoError(t, err)
	return trace
}

func eachBitness(t *testing.T, test func(t *testing.T, bits int)) {
	for _, bits := range []int{32, 64} {
		t.Run(fmt.Sprint(bits), func(t *testing.T) {
			t.Parallel()
			test(t, bits)
		})
	}
}

// TestProbes is the soundness suite: every testdata/probes/NAME.c that has a
// NAME.json checks its own answers under that policy.
func TestProbes(t *testing.T) {
	policies, err := filepath.Glob(testkit.Path(t, "testdata/probes/*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, policies)
	for _, file := range policies {
		name := strings.TrimSuffix(file, ".json")
		t.Run(filepath.Base(name), func(t *testing.T) {
			rules, err := policy.Load(file)
			require.NoError(t, err)
			eachBitness(t, func(t *testing.T, bits int) {
				trace := run(t, name+".c", bits, runner.Trial{Policy: rules})
				assert.Regexp(t, `\A[1-9]\d* checks made\s*\z`, trace.Stdout)
				assert.Len(t, trace.Applied, len(rules.Rules), "every rule is applied")
				assert.False(t, trace.Partial)
				assert.Empty(t, trace.Blind)
			})
		})
	}
}
