// Package configs builds the presets into the program.
package configs

import "embed"

// Files holds one YAML file for each preset.
//
//go:embed *.yaml
var Files embed.FS
