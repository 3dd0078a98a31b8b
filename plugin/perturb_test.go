package plugin

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

func TestPerturbPrintsJSON(t *testing.T) {
	testkit.Need(t, "bwrap")
	t.Chdir(t.TempDir())
	var stdout, stderr bytes.Buffer
	args := strings.Fields("perturb --threshold 100% --intrusive --seed 4 --json -- echo --json")
	require.Equal(t, exitRan, execute(t.Context(), args, &stdout, &stderr), stderr.String())
	result := gjson.Parse(stdout.String())
	assert.Equal(t, "hampered", result.Get("outcome").String())
	assert.Equal(t, "--json\n", result.Get("control.stdout").String())
	assert.Positive(t, result.Get("perturbed").Int())
	assert.Greater(t, result.Get("calls").Int(), result.Get("perturbed").Int())
}

func TestPerturbRefusesWrongUsage(t *testing.T) {
	for args, cause := range map[string]string{
		"":                        "at least 1 arg",
		"--threshold 10 true":     "a share from 0 to 1",
		"--threshold NaN true":    "a share from 0 to 1",
		"--honeypot nowhere true": "not an IP address",
		"--timeout 0s true":       "above zero",
	} {
		var stdout, stderr bytes.Buffer
		assert.Equal(t, exitUsage, execute(t.Context(), strings.Fields("perturb "+args), &stdout, &stderr), args)
		assert.Contains(t, stderr.String(), cause)
	}
}
