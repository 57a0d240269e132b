// Package tally says what of a task is countable, so that a counter can rise by
// the difference between two revisions and never count a thing twice.
package tally

import (
	"strings"

	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Tally counts a task's events by kind. A breach, which is a violation or an
// attempt, has a key of its own: its group's, then its id. The keys are stored.
type Tally map[string]uint32

// Closed is the key that stands for the task's first close.
const Closed = "closed"

const violations, attempts = "violations/", "attempts/"

// Violations is the group of a rule's violations.
func Violations(rule string) string { return violations + rule + "/" }

// Attempts is the group of the breaches of a rule that were stopped.
func Attempts(rule string) string { return attempts + rule + "/" }

// Group is the group of a breach's key.
func Group(breach string) string { return breach[:strings.LastIndexByte(breach, '/')+1] }

// Calls is the key for a tool's calls with a status.
func Calls(tool string, status trajectory.Status) string {
	return "calls/" + string(status) + "/" + tool
}

// Errors is the key for the times that a rule could not be evaluated.
func Errors(rule string) string { return "errors/" + rule }

// Of counts one revision of a task.
func Of(task *trajectory.Task, judgement *rules.Judgement) Tally {
	t := Tally{}
	if task.State == trajectory.StateClosed {
		t[Closed] = 1
	}
	for i := range task.Steps {
		if step := &task.Steps[i]; isFinalCall(task, step) {
			t[Calls(step.Name, step.Status)]++
		}
	}
	for i := range judgement.Verdicts {
		verdict := &judgement.Verdicts[i]
		// An open task's error may be for want of a span that is on its way.
		if verdict.Errors > 0 && task.State != trajectory.StateOpen {
			t[Errors(verdict.Rule)] = uint32(verdict.Errors)
		}
		for _, violation := range verdict.Violations {
			t[Violations(verdict.Rule)+violation.ID] = 1
		}
		for _, attempt := range verdict.Attempts {
			t[Attempts(verdict.Rule)+attempt.ID] = 1
		}
	}
	return t
}

// isFinalCall reports whether a step is a tool call whose status has stopped changing.
func isFinalCall(task *trajectory.Task, step *trajectory.Step) bool {
	undecided := step.Status == trajectory.StatusWaiting || step.Status == trajectory.StatusRequested
	return step.Kind == trajectory.StepKindTool && step.Evidence != trajectory.EvidenceArriving &&
		(!undecided || task.State == trajectory.StateClosed)
}

// Split parts the counts, which only rise, from the breaches, which can be withdrawn.
func (t Tally) Split() (counts, breaches Tally) {
	counts, breaches = Tally{}, Tally{}
	for key, n := range t {
		if strings.HasPrefix(key, violations) || strings.HasPrefix(key, attempts) {
			breaches[key] = n
		} else {
			counts[key] = n
		}
	}
	return counts, breaches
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
