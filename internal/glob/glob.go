// Package glob matches names against shell patterns, ignoring case.
package glob

import (
	"fmt"
	"path"
	"strings"
)

// Check reports a pattern that could never match.
func Check(pattern string) error {
	if _, err := path.Match(fold(pattern), ""); err != nil {
		return fmt.Errorf("%q is not a valid pattern: check its brackets and backslashes", pattern)
	}
	return nil
}

// Match reports whether the whole name fits the pattern.
func Match(pattern, name string) bool {
	matched, _ := path.Match(fold(pattern), fold(name)) // a bad pattern matches nothing
	return matched
}

// fold also hides slashes from path.Match, whose * stops at them.
func fold(s string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(s)), "/", "\x00")
}
