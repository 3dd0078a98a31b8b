package confine

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

var memoryLine = regexp.MustCompile(`(?m)^(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB`)

// residentMemory adds up what the command's processes hold. No resource limit
// does that, and an ordinary user may have no control group to do it.
func residentMemory() int64 {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	var total int64
	for _, path := range paths {
		if path == "/proc/1/status" {
			continue
		}
		status, _ := os.ReadFile(path) // A process may have ended since.
		for _, match := range memoryLine.FindAllSubmatch(status, -1) {
			kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
			total += kilobytes << 10
		}
	}
	return total
}
