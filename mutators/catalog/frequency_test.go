package catalog

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The list counts an API's A, W and Ex forms as one, and has two names for groups.
func TestWhatRealSamplesCallIsInTheCatalog(t *testing.T) {
	page, err := os.ReadFile("../../../shared/api-frequency.md")
	if os.IsNotExist(err) {
		t.Skip("it needs ../shared")
	}
	require.NoError(t, err)

	known := map[string]bool{
		"TimeQueryAPIs": FamilyNamed("uptime") != nil,
		"TimeDelayAPIs": FamilyNamed("delay") != nil,
		"CPUID":         true, // an instruction, which is trapped
	}
	apis, _ := everything()
	for _, api := range apis {
		known[api.Name] = true
		known[strings.TrimSuffix(strings.TrimSuffix(api.Name, "A"), "W")] = true
	}
	_, counts, _ := strings.Cut(string(page), "## Queries")
	counts, _, _ = strings.Cut(counts, "PFuzzer counts")
	names := regexp.MustCompile(`(\w+)\s+\d+(?:,|\n)`).FindAllStringSubmatch(counts, -1)
	require.Greater(t, len(names), 100)
	for _, name := range names {
		assert.True(t, known[name[1]], "%s is not in the catalog", name[1])
	}
}
