package rules

import "strings"

// Crashed reports whether the rule panicked, which is a bug in Tracewarden.
func (v Verdict) Crashed() bool {
	return v.Errors > 0 && strings.HasPrefix(v.Reason, "the rule failed with an internal error")
}
