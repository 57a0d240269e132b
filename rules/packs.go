package rules

import (
	"embed"
	"io/fs"
)

//go:embed packs/*.yaml
var packs embed.FS

// Packs holds the shipped policies as NAME.yaml, and their tests as NAME_test.yaml.
func Packs() fs.FS {
	folder, _ := fs.Sub(packs, "packs") // it fails only for an invalid path
	return folder
}
