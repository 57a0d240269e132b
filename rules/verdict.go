// Package rules judges a task against a policy.
//
// A [Policy] is loaded from YAML, and [Policy.Evaluate] is a pure function of
// the task that it is handed. docs/rules.md describes the language.
package rules

import "github.com/tracewarden/tracewarden/trajectory"

// Result is what a rule, or a whole policy, makes of a task.
type Result string

// The results.
const (
	ResultPass Result = "pass"
	ResultFail Result = "fail"
	// ResultUnknown means that the evidence is missing.
	ResultUnknown Result = "unknown"
	// ResultPending means that the evidence may still arrive.
	ResultPending Result = "pending"
	// ResultNotApplicable means that the rule had nothing to judge.
	ResultNotApplicable Result = "not_applicable"
)

// Severity says what a rule's failure means for the task.
type Severity string

// The severities.
const (
	SeverityCritical Severity = "critical"
	SeverityMajor    Severity = "major"
	SeverityMinor    Severity = "minor"
)

// Blocks reports whether a failure of this severity fails the task.
func (s Severity) Blocks() bool { return s != SeverityMinor }

// Judgement is a policy's finding on one task.
type Judgement struct {
	// Result is pass, fail, unknown or pending.
	Result Result
	// Verdicts has one entry for each rule, in the policy's order.
	Verdicts []Verdict
	// Corrected is the task as it was judged, if the policy's own definition of a
	// tool's failure changed the status of any call. Otherwise it is nil.
	Corrected *trajectory.Task
}

// Verdict is one rule's finding on one task.
type Verdict struct {
	Rule string
	// RuleVersion is a hash of the rule's definition.
	RuleVersion string
	Severity    Severity
	Result      Result
	// Reason explains the result. For unknown, it says what would supply the evidence.
	Reason     string
	Violations []Violation
	// Attempts would have been violations, had the calls not been stopped.
	Attempts []Violation
	// Errors counts the times that the rule itself could not be evaluated.
	Errors int
}

// Violation is one breach of a rule, with its evidence.
type Violation struct {
	// ID stays the same over the task's revisions, while the evidence does.
	ID      string
	Message string
	// Position is that of the offending step, or 0 if there is no one step.
	Position        int
	TraceID, SpanID string
	// Sentence is the offending claim, for a claims rule.
	Sentence string
}
