package analyzerpatch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPruneKeepsWhatIsInUse(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	cache, err := cacheFolder()
	require.NoError(t, err)
	current := stamp()[:16]
	for _, name := range []string{current + "/" + stampName, "older/" + stampName, "source-1/a.c", "objects/old.o", "objects/used.o"} {
		path, longAgo := filepath.Join(cache, name), time.Now().Add(-2*keepUnused)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(stamp()), 0o644))
		require.NoError(t, os.Chtimes(path, longAgo, longAgo))
		require.NoError(t, os.Chtimes(filepath.Dir(path), longAgo, longAgo))
	}
	_, err = Binaries(t.Context())
	require.NoError(t, err)
	require.NoError(t, markUsed(filepath.Join(cache, "objects/used.o")))

	prune(cache)
	left, err := filepath.Glob(cache + "/*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(cache, current, stampName), filepath.Join(cache, "objects/used.o")}, left)
}
