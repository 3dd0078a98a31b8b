package catalog

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNamesAreUniqueAndKnown(t *testing.T) {
	apis, _ := everything()
	seen := map[string]bool{}
	for _, api := range apis {
		for dll := range strings.FieldsSeq(api.DLLs) {
			assert.False(t, seen[dll+"!"+api.Name], "%s!%s stands twice", dll, api.Name)
			seen[dll+"!"+api.Name] = true
		}
		assert.True(t, api.Family == "" || FamilyNamed(api.Family) != nil, "%s has an unknown family", api.Name)
		assert.LessOrEqual(t, api.Args, 16, api.Name)
	}
	assert.Len(t, familiesByName(), len(Families()))
	for _, family := range Families() {
		assert.Equal(t, family.Subject != "", strings.Contains(family.Noun, "%s"), family.Name)
		assert.NotEmpty(t, family.Advice, family.Name)
		for _, mirror := range family.Mirrors {
			assert.Equal(t, Entry, FamilyNamed(mirror.Family).Shape, family.Name)
		}
	}
}

// On 32 bit, a wrong count of arguments corrupts the sample's stack. mingw's
// import libraries hold the right ones, in names such as _CreateFileA@28.
func TestArgumentCountsMatchTheImportLibraries(t *testing.T) {
	const compiler = "i686-w64-mingw32-gcc"
	if _, err := exec.LookPath(compiler); err != nil && os.Getenv("CI") == "" {
		t.Skip("it needs " + compiler)
	}
	apis, dlls := everything()
	decorated := regexp.MustCompile(`__imp__(\w+)@(\d+)\x00`)
	stackBytes := map[string]int{}
	for _, dll := range dlls {
		library, err := exec.CommandContext(t.Context(), compiler, "-print-file-name=lib"+dll+".a").Output()
		require.NoError(t, err)
		symbols, _ := os.ReadFile(strings.TrimSpace(string(library))) // Some DLLs have no library.
		for _, match := range decorated.FindAllSubmatch(symbols[:min(len(symbols), 256<<10)], -1) {
			stackBytes[string(match[1])], _ = strconv.Atoi(string(match[2]))
		}
	}

	checked := 0
	for _, api := range apis {
		if size, known := stackBytes[api.Name]; known {
			checked++
			assert.Equal(t, size/4, api.Args, api.Name)
			assert.Zero(t, api.Flags&Cdecl, api.Name)
		}
	}
	assert.Greater(t, checked, len(apis)*3/4)
}
