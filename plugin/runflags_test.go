package plugin

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExportNeedsADLL(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, line := range []string{"run /bin/true --runner local", "replay /bin/true policy.json --runner local"} {
		var stdout, stderr bytes.Buffer
		assert.Equal(t, exitFailed, execute(t.Context(), strings.Fields(line+" --export Start"), &stdout, &stderr), line)
		assert.Contains(t, stderr.String(), `"true" is no DLL, so --export cannot apply`)
	}
	assert.NoDirExists(t, "multipath-out")
}
