//go:build !((linux || darwin) && (amd64 || arm64)) || nochdb

package chdb

import "syscall"

// Loading the engine links a binary to the system's C library. The nochdb tag
// leaves the engine out, for a static binary.
const engineBuiltIn = false

func detached() *syscall.SysProcAttr { return nil }
