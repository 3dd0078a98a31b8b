package gates

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/mutators/policy"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

func load(t *testing.T, text string) ([]*Model, error) {
	path := filepath.Join(t.TempDir(), "models.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}

func examples(t *testing.T) []*Model {
	models, err := Load("testdata/models.jsonl")
	require.NoError(t, err)
	return models
}

func TestLoadAsSavedOnWindows(t *testing.T) {
	clean, err := os.ReadFile("testdata/models.jsonl")
	require.NoError(t, err)
	models, err := load(t, "\ufeff"+strings.ReplaceAll(string(clean), "\n", "\r\n \r\n"))
	require.NoError(t, err)
	assert.Equal(t, examples(t), models)
}

func TestLoadNamesTheFault(t *testing.T) {
	const good = `{"steps":[{"kind":"action","site":"a@1"}]}` + "\n"
	for cause, text := range map[string]string{
		"holds no model":                         "\n",
		":2: not a model":                        good + `{"steps":[`,
		":1: not a model":                        "[" + good + "]",
		`:1: the model has no "steps"`:           "{}",
		`:1: step 1: unknown kind "call"`:        `{"steps":[{"kind":"call","site":"a@1"}]}`,
		`:1: step 1 has no "site"`:               `{"steps":[{"kind":"query"}]}`,
		":2: the line is longer than the limit ": good + strings.Repeat(" ", maxLine+1),
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestRunShowsWhatThePolicyOpens(t *testing.T) {
	r := Runner{Model: examples(t)[0]}
	shown := func(rules ...policy.Rule) (sites []policy.Site) {
		trace, err := r.Run(t.Context(), runner.Trial{Policy: policy.Policy{Rules: rules}})
		require.NoError(t, err)
		for _, q := range trace.Queries {
			sites = append(sites, q.Site)
		}
		for _, a := range trace.Actions {
			sites = append(sites, a.Site)
		}
		return sites
	}
	offered := func(site string) policy.Rule {
		offers, err := r.Offer(t.Context(), policy.Query{Subject: site})
		require.NoError(t, err)
		return offers[0].Rule
	}
	mutex, user := offered("CreateMutexA@1"), offered("GetUserNameW@3")
	assert.Equal(t, []policy.Site{"CreateMutexA@1", "WriteFile@2"}, shown())
	assert.Equal(t, []policy.Site{"CreateMutexA@1", "GetUserNameW@3", "WriteFile@2"}, shown(mutex))
	assert.Contains(t, shown(mutex, user), policy.Site("CopyFileA@4"))
	assert.Equal(t, map[policy.Site]bool{"CopyFileA@4": true}, r.Model.Hidden())
}

func TestNoiseHasItsRates(t *testing.T) {
	const runs = 5000
	r, rates := Runner{Model: examples(t)[0], Noisy: true}, map[policy.Site]float64{}
	for number := range runs {
		trace, err := r.Run(t.Context(), runner.Trial{Number: number})
		require.NoError(t, err)
		for _, a := range trace.Actions {
			rates[a.Site] += 1.0 / runs
		}
	}
	assert.InDeltaMapValues(t, map[policy.Site]float64{"WriteFile@2": 0.95, "Stray@0": 0.333, "Stray@1": 0.333, "Stray@2": 0.333}, rates, 0.02)
}
