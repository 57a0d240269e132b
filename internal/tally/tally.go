// Package tally says what of a task is countable, so that a counter can rise by
// the difference between two revisions and never count a thing twice.
package tally

import (
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Tally counts a task's events by kind. Its keys are stored.
type Tally map[string]uint32

// Closed is the key that stands for the task's first close.
const Closed = "closed"

// Violations is the key for a rule's violations.
func Violations(rule string) string { return "violations/" + rule }

// Attempts is the key for the breaches of a rule that were stopped.
func Attempts(rule string) string { return "attempts/" + rule }

// Calls is the key for a tool's calls with a status.
func Calls(tool string, status trajectory.Status) string {
	return "calls/" + string(status) + "/" + tool
}

// Of counts one revision of a task.
func Of(task *trajectory.Task, judgement *rules.Judgement) Tally {
	t := Tally{}
	if task.State == trajectory.StateClosed {
		t[Closed] = 1
	}
	for i := range task.Steps {
		if step := &task.Steps[i]; IsFinalCall(task, step) {
			t[Calls(step.Name, step.Status)]++
		}
	}
	for _, verdict := range judgement.Verdicts {
		if n := len(verdict.Violations); n > 0 {
			t[Violations(verdict.Rule)] = uint32(n)
		}
		if n := len(verdict.Attempts); n > 0 {
			t[Attempts(verdict.Rule)] = uint32(n)
		}
	}
	return t
}

// IsFinalCall reports whether a step is a tool call whose status has stopped changing.
func IsFinalCall(task *trajectory.Task, step *trajectory.Step) bool {
	undecided := step.Status == trajectory.StatusWaiting || step.Status == trajectory.StatusRequested
	return step.Kind == trajectory.StepKindTool && step.Evidence != trajectory.EvidenceArriving &&
		(!undecided || task.State == trajectory.StateClosed)
}

// Raise lifts each count to at least other's, and returns by how much each rose.
func (t Tally) Raise(other Tally) Tally {
	rise := Tally{}
	for key, n := range other {
		if n > t[key] {
			rise[key], t[key] = n-t[key], n
		}
	}
	return rise
}

// Add takes on the counts of a task that has become part of this one.
func (t Tally) Add(other Tally) {
	for key, n := range other {
		t[key] += n
	}
}
