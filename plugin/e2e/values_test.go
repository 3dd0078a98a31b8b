package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDictionaryOpensAHashedName(t *testing.T) {
	t.Parallel()
	requireOpened(t, specimen(t, "dictionary", 32), "dictionary", 1, "--dictionary", textFile(t, "names.txt", "adeyemi\r\nokonkwo\r\n"))
}

func TestTrapsGoOffForASampleThatChecksItsCode(t *testing.T) {
	t.Parallel()
	result, got := explore(t, specimen(t, "checksum", 64), t.TempDir())
	assert.Contains(t, strings.Join(result.Notes, "\n"), "behaves differently under traps")
	assert.Contains(t, got.stdout, "checksum.marker")
}
