// Package analyzerpatch holds all that is installed into CAPE: the hook layer's
// C source, which it also builds, and the Python drop-ins.
//
// It is internal to multipath, and may change in any release.
package analyzerpatch

import "embed"

// Files holds the folders hooks, selftest, guest, host and web.
//
//go:embed all:hooks selftest all:guest all:host all:web
var Files embed.FS
