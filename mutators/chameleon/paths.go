package chameleon

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/mutators/policy"
)

var (
	critical = []string{
		"/lib", "/lib32", "/lib64", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/local/lib",
		"/etc/ld.so.cache", "/dev",
	}
	binaries = []string{
		"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin",
		`c:\windows\system32`, `c:\windows\syswow64`,
	}
)

// Protected is the corruption protection: it reports whether path is a library
// or a device, or is listed.
func Protected(path string, listed []string) bool {
	path = policy.Fold(path)
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	library := name != path &&
		(strings.HasSuffix(name, ".dll") || strings.HasSuffix(name, ".so") || strings.Contains(name, ".so."))
	// /dev/shm holds ordinary files, and is a favourite place to drop them.
	return library || Listed(path, listed) || within(path, critical) && !strings.HasPrefix(path, "/dev/shm/")
}

// Listed reports whether path is one of the listed files, or lies in one of the listed folders.
func Listed(path string, listed []string) bool { return within(policy.Fold(path), listed) }

// ExecutableHeader reports whether writing data has the paper's signature A1.
func ExecutableHeader(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\x7fELF")) || bytes.HasPrefix(data, []byte("MZ"))
}

// StandardStream reports whether duplicating a descriptor, or replacing it, has signature A2.
func StandardStream(descriptor int) bool { return descriptor >= 0 && descriptor <= 2 }

// SystemBinary reports whether removing or renaming path has signature A3.
func SystemBinary(path string) bool { return within(policy.Fold(path), binaries) }

func within(folded string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool {
		rest, ok := strings.CutPrefix(folded, strings.TrimRight(policy.Fold(place), `/\`))
		return ok && place != "" && (rest == "" || rest[0] == '/' || rest[0] == '\\')
	})
}
