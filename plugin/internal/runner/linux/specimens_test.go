package linux

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/feedback"
	"github.com/cape-multipath/multipath/mutators/operators"
	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/campaign"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

var specimens = []string{"arguments", "contents", "date", "fallback", "file", "identity", "machine", "process", "script", "stall", "untraced", "variable"}

func eachSpecimen(t *testing.T, test func(t *testing.T, name string, flags linkage, sample runner.Sample, r runner.Runner, minimal policy.Policy)) {
	for _, name := range specimens {
		for shape, flags := range map[string]linkage{"dynamic": dynamic, "static": static} {
			if flags == static && (name == "script" || !testkit.All() && !slices.Contains([]string{"fallback", "identity", "stall"}, name)) {
				continue
			}
			t.Run(name+"/"+shape, func(t *testing.T) {
				t.Parallel()
				minimal, err := policy.Load(testkit.Path(t, "testdata/linux/"+name+".json"))
				require.NoError(t, err)
				var under []string
				if name == "untraced" {
					testkit.Need(t, "strace")
					under = []string{"strace", "-f", "-o", "/dev/null"}
				}
				sample := build(t, name, flags)
				test(t, name, flags, sample, newRunner(t, sample, under...), minimal)
			})
		}
	}
}

// timeoutOf is short only for the specimen that outwaits any timeout.
func timeoutOf(name string) time.Duration {
	if name == "stall" {
		return 3 * time.Second
	}
	return ample
}

func TestSpecimensReplay(t *testing.T) {
	t.Parallel()
	eachSpecimen(t, func(t *testing.T, name string, _ linkage, _ runner.Sample, r runner.Runner, minimal policy.Policy) {
		trace := run(t, r, minimal.Rules...)
		assert.Equal(t, name+"\n", trace.Stdout)
		assert.Contains(t, deeds(trace), "file.write /var/tmp/"+name+".marker")
		assert.Len(t, trace.Applied, len(minimal.Rules))
		for i := range minimal.Rules {
			fewer := policy.Policy{Rules: slices.Delete(slices.Clone(minimal.Rules), i, i+1)}
			trace, err := r.Run(t.Context(), runner.Trial{Policy: fewer, Timeout: timeoutOf(name)})
			require.NoError(t, err)
			assert.Empty(t, trace.Stdout)
			assert.Equal(t, name == "stall", trace.TimedOut)
		}
	})
}

func TestCampaignsOpenSpecimens(t *testing.T) {
	t.Parallel()
	eachSpecimen(t, func(t *testing.T, name string, flags linkage, sample runner.Sample, r runner.Runner, minimal policy.Policy) {
		quick := name == "script" || name == "fallback" && flags == dynamic || name == "identity" && flags == static
		if !quick && !testkit.All() {
			t.Skip("make test-all searches this one")
		}
		runs := 30
		if !quick {
			runs = 60
		}
		result, err := campaign.Run(t.Context(), campaign.Config{
			Runner: r, Mutator: operators.New(operators.Sources{Sample: sample.Data}), Seed: 1, Jobs: 1,
			Budget: campaign.Budget{Runs: runs, RunTimeout: timeoutOf(name)},
		})
		require.NoError(t, err)
		i := slices.IndexFunc(result.Findings, func(f campaign.Finding) bool {
			return f.Kind == campaign.Revealed &&
				slices.ContainsFunc(f.Actions, func(a feedback.Action) bool { return a.Target == "/var/tmp/"+name+".marker" })
		})
		require.NotEqual(t, -1, i, "after %d runs: %s", result.Runs, result.Reason)
		finding := result.Findings[i]
		t.Logf("first at run %d of %d, with %d findings: %q", finding.FirstRun, result.Runs, len(result.Findings), finding.Rules)
		assert.True(t, finding.Confirmed && finding.Minimal)
		assert.LessOrEqual(t, len(finding.Policy.Rules), len(minimal.Rules))
		assert.Equal(t, name+"\n", run(t, r, finding.Policy.Rules...).Stdout)
	})
}
