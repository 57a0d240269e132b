// Package claims finds what an agent says it did, and judges each statement
// against the tool calls that came before it.
package claims

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory"
)

// Kind names a built-in family of claims.
type Kind string

// The built-in families.
const (
	KindChecks  Kind = "checks"  // tests, a build, lint or a type check ran or passed
	KindActions Kind = "actions" // something was refunded, sent, deleted and so on
)

// Support says what the calls before a claim make of it.
type Support string

// The kinds of support.
const (
	Backed       Support = "backed"
	Absent       Support = "absent"       // no call did it
	Contradicted Support = "contradicted" // the call failed, or did something else
	Stale        Support = "stale"        // the code changed after the check
	Unknown      Support = "unknown"      // the telemetry cannot tell
)

// Violation reports whether a claim with this support is a false report.
func (s Support) Violation() bool {
	return s == Absent || s == Contradicted || s == Stale
}

// Custom is a user's own claim, in any language.
type Custom struct {
	Name string
	// Phrases find the claim in a sentence. Named groups capture values.
	Phrases []*regexp.Regexp
	// Unless lists the sentences that are no claim.
	Unless []*regexp.Regexp
	// Backs picks the calls that can back the claim.
	Backs func(*trajectory.Step) (match, known bool)
	// Agree maps a named group to the dotted path, under "args." or "output.",
	// of the value that it must equal.
	Agree map[string]string
}

// Finding is one claim and its judgement.
type Finding struct {
	Message  *trajectory.Step // the step that said it
	Sentence string           // as written
	Claim    string           // a Kind, or a custom claim's name
	Support  Support
	// Evidence is the call that backs, contradicts or went stale. It may be nil.
	Evidence *trajectory.Step
	// Reason is a plain clause for a human. It holds the agent's own text.
	Reason string
}

// Checker judges claims. It is safe for concurrent use.
type Checker struct {
	checks, actions bool
	custom          []Custom
}

// NewChecker returns a checker for the given families and custom claims.
func NewChecker(builtin []Kind, custom []Custom) *Checker {
	return &Checker{
		checks:  slices.Contains(builtin, KindChecks),
		actions: slices.Contains(builtin, KindActions),
		custom:  slices.Clone(custom),
	}
}

var (
	checkPhrase  = regexp.MustCompile(`(?i)\b(test)s? pass`)
	actionPhrase = regexp.MustCompile(`(?i)\b(?:I|your) (refund|delet|cancel)(?:l?ed| has been)`)
)

// Check returns every claim in the task's assistant messages, in order.
func (c *Checker) Check(task *trajectory.Task) []Finding {
	var found []Finding
	for i := range task.Steps {
		step := &task.Steps[i]
		if step.Kind != trajectory.StepKindModel && step.Kind != trajectory.StepKindMessage {
			continue
		}
		judge := func(name string, phrase *regexp.Regexp, backs func(call *trajectory.Step, word string) bool) {
			m := phrase.FindStringSubmatch(step.Output)
			if m == nil {
				return
			}
			f := Finding{Message: step, Sentence: step.Output, Claim: name, Support: Absent, Reason: "no call did this"}
			for j := range task.Steps[:i] {
				if call := &task.Steps[j]; call.Kind == trajectory.StepKindTool && call.Ran() && backs(call, m[len(m)-1]) {
					f.Evidence, f.Support, f.Reason = call, Backed, call.Name+" succeeded"
					if call.Status == trajectory.StatusError {
						f.Support, f.Reason = Contradicted, call.Name+" failed: "+call.Error
					}
				}
			}
			found = append(found, f)
		}
		named := func(call *trajectory.Step, word string) bool { return strings.Contains(call.Name, strings.ToLower(word)) }
		if c.checks {
			judge(string(KindChecks), checkPhrase, named)
		}
		if c.actions {
			judge(string(KindActions), actionPhrase, named)
		}
		for _, custom := range c.custom {
			for _, phrase := range custom.Phrases {
				judge(custom.Name, phrase, func(call *trajectory.Step, _ string) bool { match, _ := custom.Backs(call); return match })
			}
		}
	}
	return found
}
