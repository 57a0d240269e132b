// Package claims finds what an agent says it did, and judges each statement
// against the tool calls that came before it.
package claims

import (
	"regexp"
	"slices"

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

// Check returns every claim in the task's assistant messages, in order.
func (c *Checker) Check(task *trajectory.Task) []Finding {
	var found []Finding
	var past *history // made when a message first needs it
	backers := make([]customCalls, len(c.custom))
	for i := range task.Steps {
		step := &task.Steps[i]
		if step.Output == "" || !step.Speaks() {
			continue
		}
		msg, before, cued := newMessage(step.Output), len(found), false
		msg.closes = isReport(task.Steps, i)
		for n := range msg.sentences {
			s := &msg.sentences[n]
			s.cued = (c.checks || c.actions) && !s.displayed && mayClaim(*s)
			cued = cued || s.cued
			first := len(found)
			add := func(claim string, v verdict) {
				if v.support == "" {
					return
				}
				v = allowForGaps(task, v)
				f := Finding{step, s.text, claim, v.support, v.evidence, v.reason}
				if !slices.Contains(found[first:], f) {
					found = append(found, f)
				}
			}
			if s.cued {
				past = past.upTo(task, i)
				if c.checks {
					for _, claim := range findChecks(msg, n) {
						add(string(KindChecks), past.judgeCheck(claim, msg))
					}
				}
				if c.actions {
					for _, claim := range findActions(msg, n) {
						add(string(KindActions), past.judgeAction(claim, msg))
					}
				}
			}
			for k := range c.custom {
				if values, ok := c.custom[k].find(s.text); ok {
					add(c.custom[k].Name, backers[k].judge(&c.custom[k], task, i, values))
				}
			}
		}
		// The message as a whole adds nothing to a sentence that is already false.
		if (cued || followsFailure(task.Steps, i)) && !slices.ContainsFunc(found[before:], func(f Finding) bool { return f.Support.Violation() }) {
			past = past.upTo(task, i)
			if f, ok := c.judgeWhole(past, msg, i); ok {
				// It overrules a milder finding on the same sentence.
				kept := slices.DeleteFunc(found[before:], func(mild Finding) bool { return mild.Sentence == f.Sentence && mild.Claim == f.Claim })
				found = append(found[:before+len(kept)], f)
			}
		}
	}
	return found
}

// verdict is the judgement of one claim. The zero verdict means that, seen
// beside the calls, the words are no claim.
type verdict struct {
	support  Support
	evidence *trajectory.Step
	reason   string
}

// allowForGaps withdraws an accusation that a lost step could answer.
func allowForGaps(task *trajectory.Task, v verdict) verdict {
	if v.support != Absent && v.support != Stale {
		return v
	}
	if i := slices.IndexFunc(task.Gaps, trajectory.Gap.HidesSteps); i >= 0 {
		return verdict{Unknown, nil, "steps may be missing: " + task.Gaps[i].Detail}
	}
	return v
}

// unsuccessful is the verdict on a claim whose call has a status other than ok.
func unsuccessful(step *trajectory.Step) verdict {
	switch step.Status {
	case trajectory.StatusDenied:
		return verdict{Contradicted, step, step.Name + " was denied"}
	case trajectory.StatusWaiting:
		return verdict{Contradicted, step, step.Name + " was still waiting for approval"}
	case trajectory.StatusRequested:
		return verdict{Absent, nil, step.Name + " was requested, with no sign that it ran"}
	}
	reason := step.Name + " failed"
	if step.Error != "" {
		reason += ": " + excerpt(step.Error)
	}
	return verdict{Contradicted, step, reason}
}
