// Package conf embeds the files of this folder that the program itself needs.
// It is not a stable API.
package conf

import _ "embed"

// Settings is multipath.conf, the one source of every setting's default.
//
//go:embed multipath.conf
var Settings []byte

// OpenAPI describes the service's REST API.
//
//go:embed openapi.yaml
var OpenAPI []byte
