package analyzerpatch

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// The cache has a folder of binaries for each version of the source, and this
// one for the objects of them all.
const objectsName = "objects"

// keepUnused is long enough for two versions that are both in use to keep their binaries.
const keepUnused = 7 * 24 * time.Hour

func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder in which to build the hook layer: %w", err)
	}
	return filepath.Join(cache, "multipath", "hooks"), nil
}

// markUsed keeps an entry of the cache from being pruned. It fails if there is none.
func markUsed(path string) error {
	return os.Chtimes(path, time.Time{}, time.Now())
}

// prune removes what has long gone unused, and so also the sources of a build
// that was killed. What it cannot remove costs only room.
func prune(cache string) {
	for _, folder := range []string{cache, filepath.Join(cache, objectsName)} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && entry.Name() != objectsName && time.Since(info.ModTime()) > keepUnused {
				_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
			}
		}
	}
}
