package feedback

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLikelyLinesSpendTheRoom(t *testing.T) {
	const wanted = "api-cap: NtClose hook disabled\r\n"
	other := strings.Repeat("DEBUG: something else\n", maxLineBytes/10)
	endless := strings.Repeat(" hook disabled", maxLineBytes/10) + "\n"
	assert.Equal(t, [][]string{{strings.TrimSpace(wanted), "NtClose"}}, hookOffLine.find(other+endless+wanted+wanted, 1))
}
