package trajectory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/toolresult"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// call gathers every sign of one tool call: the model's request, the spans of
// its attempts, its result in a later prompt, and the decisions on it.
type call struct {
	facts.Call
	// requester is the model call that asked for it, if that was recorded.
	requester *node
	// attempts are its spans. All but the last were held or denied.
	attempts []*node
	result   *facts.Result
	// answerer is the node whose prompt shows the result.
	answerer *node
	// witness is the node of a decision, for a call that nothing else shows.
	witness *node

	decisions []decision
	// heldBy is the node that recorded a pause, and heldAt its time.
	heldBy *node
	heldAt int64
	// maybeAllowed marks a yes that may be for this call, and does not say so.
	maybeAllowed bool
}

type decision struct {
	facts.Decision
	on *node
}

// execution is the attempt that went past any pause, if there is one.
func (c *call) execution() *node {
	if len(c.attempts) > 0 && c.attempts[len(c.attempts)-1].Block != toolresult.BlockWaiting {
		return c.attempts[len(c.attempts)-1]
	}
	return nil
}

// mention is the node that first names the call, leaving its spans for last so
// that pairing them does not move it.
func (c *call) mention() *node {
	if named := cmp.Or(c.requester, c.answerer, c.witness); named != nil {
		return named
	}
	return c.attempts[0]
}

// evidence is the node that best shows what became of the call.
func (c *call) evidence() *node {
	if len(c.attempts) > 0 {
		return c.attempts[len(c.attempts)-1]
	}
	return cmp.Or(c.answerer, c.requester, c.witness)
}

// times are the call's. One with no span ran some time before its result was
// shown, and is given the last moment at which it could have.
func (c *call) times() (start, end int64) {
	switch evidence := c.evidence(); {
	case len(c.attempts) > 0:
		return evidence.Start, evidence.End
	case c.answerer != nil && c.answerer != c.requester:
		return evidence.Start, evidence.Start
	default:
		return evidence.End, evidence.End
	}
}

func (c *call) output() facts.Text {
	var output facts.Text
	if execution := c.execution(); execution != nil {
		output = execution.Output
	}
	if c.result != nil {
		output.Improve(c.result.Output)
	}
	return output
}

func (c *call) lastDecision() *decision {
	if len(c.decisions) == 0 {
		return nil
	}
	return &c.decisions[len(c.decisions)-1]
}

func (c *call) denial() *decision {
	if last := c.lastDecision(); last != nil && last.Outcome == facts.OutcomeDeny {
		return last
	}
	return nil
}

var blockStatuses = map[toolresult.Block]Status{
	toolresult.BlockWaiting: StatusWaiting,
	toolresult.BlockDenied:  StatusDenied,
	toolresult.BlockInvalid: StatusRequested,
}

// status says what became of the call, and why if it did not succeed.
func (c *call) status() (Status, string) {
	execution, output := c.execution(), c.output().Value
	var block toolresult.Block
	var failed bool
	var reason string
	if execution != nil {
		block, failed, reason = execution.Block, execution.Failed, execution.Error
	}
	if c.result != nil {
		failed = failed || c.result.Failed
		// A span with an output of its own outweighs what the model was told.
		if execution == nil || execution.Failed || execution.Output.Capture < facts.Truncated {
			block = cmp.Or(block, c.result.Block, toolresult.Blocked(c.result.Output.Value))
		}
	}
	if why, outputFailed := toolresult.Failure(output); outputFailed {
		failed, reason = true, cmp.Or(reason, why)
	}
	firstLine, _, _ := strings.Cut(output, "\n")
	reason = cmp.Or(reason, firstLine)

	switch {
	case block == toolresult.BlockWaiting || execution == nil && c.result == nil:
		return c.statusBeforeRun(block), ""
	case block != toolresult.BlockNone:
		return blockStatuses[block], reason
	case execution != nil && c.deniedInside(execution, failed),
		execution == nil && c.deniedOutside(failed):
		return StatusDenied, reason
	case failed:
		return StatusError, reason
	default:
		return StatusOK, ""
	}
}

func (c *call) statusBeforeRun(block toolresult.Block) Status {
	switch {
	case c.denial() != nil:
		return StatusDenied
	case c.lastDecision() == nil && (c.heldBy != nil || block == toolresult.BlockWaiting):
		return StatusWaiting
	default:
		return StatusRequested
	}
}

var refusalWords = regexp.MustCompile(`(?i)declin|den[iy]|reject|refus|cancel|abort|skip|block|stop|false|\bno\b|\bnot|unapproved`)

// deniedOutside reports whether a result with no span behind it is a refusal.
func (c *call) deniedOutside(failed bool) bool {
	output := c.output().Value
	if c.denial() != nil || toolresult.Refused(output) {
		return true
	}
	if c.heldBy == nil || c.lastDecision() != nil {
		return false
	}
	// A framework that pauses calls also traces those that it runs, and lets the
	// application word a denial as it likes.
	frameworkPause := !slices.ContainsFunc(c.heldBy.Decisions, func(d facts.Decision) bool { return d.Source == facts.SourceEvent })
	return failed || frameworkPause && !jsonvalue.Valid(output)
}

// deniedInside reports whether the gate was inside the tool's span and said
// no. The span then exists, and often ends well, though nothing was done.
func (c *call) deniedInside(execution *node, failed bool) bool {
	denial := c.denial()
	if denial == nil {
		// The answer's shape may be the application's own, and then only the tool says what it was.
		return len(c.attempts) > 1 && c.lastDecision() == nil && toolresult.Refused(c.output().Value)
	}
	pausedInside := len(c.attempts) > 1 && denial.Source == facts.SourceResume
	decidedInside := denial.Source == facts.SourceEvent &&
		(denial.on == execution || denial.on.parent == execution || denial.Time > execution.Start && denial.Time <= execution.End)
	if !pausedInside && !decidedInside && denial.Source != facts.SourceGate {
		return false
	}
	// A structured result with no word of refusal is the work itself.
	output := c.output().Value
	_, structured := jsonvalue.Object(output)
	return failed || !structured || refusalWords.MatchString(output)
}

// approval says what cleared a step that is this call.
func (c *call) approval(step *Step, afterUnfinishedRun bool) Approval {
	for _, d := range slices.Backward(step.Decisions) {
		if !step.Ran() || step.Follows(d.Time) {
			if d.Allowed {
				return ApprovalExplicit
			}
			return ApprovalNone
		}
	}
	switch {
	case !step.Ran() || len(step.Decisions) > 0:
		return ApprovalNone
	case !step.PausedAt.IsZero() && step.Follows(step.PausedAt):
		return ApprovalImplied
	case c.maybeAllowed || c.resumedUnseen(afterUnfinishedRun):
		return ApprovalUnobservable
	default:
		return ApprovalNone
	}
}

// resumedUnseen reports the signs of a pause that the framework did not record.
func (c *call) resumedUnseen(afterUnfinishedRun bool) bool {
	at := c.evidence()
	switch first := at.run.firstModel; {
	case len(c.attempts) > 1:
		return true
	case c.requester != nil && c.requester.run != at.run:
		// Bare model calls are a trace each, with no run that could pause.
		return c.requester.Parent != [8]byte{}
	case at.Output.Capture == facts.Redacted && first != nil && at.run.lastModel.index < at.index:
		return true // the hidden output may be the notice of a pause
	case c.requester == nil && (first == nil || first.index >= at.index):
		return c.answerer != nil || afterUnfinishedRun
	default:
		return false
	}
}

// isHandoff reports whether the call only passed control to another agent.
func (c *call) isHandoff() bool {
	if len(c.attempts) > 0 {
		return c.attempts[0].Kind == facts.KindHandoff
	}
	output, ok := jsonvalue.Object(c.output().Value)
	return strings.HasPrefix(c.Name, "handoff_to_") || ok && len(output.Map()) == 1 && output.Get("assistant").Exists()
}
