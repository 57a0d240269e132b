// Package taskprint writes judged tasks for people, scripts and CI systems.
package taskprint

import (
	"io"

	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Judged is a task with a policy's findings on it.
type Judged struct {
	*trajectory.Task
	rules.Judgement
}

// Options apply to the formats that have a use for them.
type Options struct {
	// Strict makes a task that could not be judged count as failed.
	Strict bool
	// Verbose shows passing tasks, and every step.
	Verbose bool
	Color   bool
}

// Fails reports whether the task counts as failed.
func (j Judged) Fails(strict bool) bool {
	return j.Result == rules.ResultFail || strict && j.Result != rules.ResultPass
}

// Formats are the printers, by name.
var Formats = map[string]func(io.Writer, []Judged, Options) error{"text": printText, "json": printJSON, "junit": printJUnit}
