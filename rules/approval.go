package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tracewarden/tracewarden/internal/text/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

func init() { kinds["require_approval"] = parseApprovalGate }

// approvalGate fails when a matching call ran without an approval of its own.
type approvalGate struct {
	calls selector
	// accept lists the kinds of recorded approval that clear a call.
	accept       []trajectory.Approval
	approvalTool selector
	userConfirms *confirmation
	// matchArgs are the arguments that an approval tool or a user must have seen. Nil: the default.
	matchArgs    []string
	expiresAfter *time.Duration
	approvers    patterns
}

func parseApprovalGate(v yamlspec.Value) check {
	fields := v.Fields(selectorKeys("accept", "approval_tool", "user_confirms", "choice_confirms", "match_args", "expires_after", "approvers")...)
	g := &approvalGate{
		calls:        needSelector(fields),
		accept:       []trajectory.Approval{trajectory.ApprovalExplicit, trajectory.ApprovalImplied},
		approvalTool: parseNestedSelector(fields.Get("approval_tool")),
		userConfirms: parseConfirmation(fields.Get("user_confirms")),
		approvers:    parsePatterns(fields.Get("approvers")),
	}
	if accept := fields.Get("accept"); accept.Exists() {
		g.accept = nil
		for _, item := range accept.List() {
			g.accept = append(g.accept, trajectory.Approval(item.OneOf("explicit", "implied", "unobservable")))
		}
	}
	if matchArgs := fields.Get("match_args"); matchArgs.Exists() {
		g.matchArgs = []string{}
		for _, path := range matchArgs.Strings() {
			g.matchArgs = append(g.matchArgs, strings.TrimPrefix(path, "args."))
		}
		if !g.approvalTool.isSet() && g.userConfirms == nil {
			matchArgs.Reportf("match_args applies to approval_tool and user_confirms, and this rule has neither")
		}
	}
	if choice := fields.Get("choice_confirms"); choice.Bool() && g.userConfirms == nil {
		choice.Reportf("choice_confirms widens user_confirms, which this rule lacks")
	} else if g.userConfirms != nil {
		g.userConfirms.byChoice = choice.Bool()
	}
	if expiry := fields.Get("expires_after"); expiry.Exists() {
		g.expiresAfter = new(expiry.Duration())
	}
	return g
}

// offer is something that may clear a call: a recorded decision, the answer of
// an approval tool, or a user's reply.
type offer struct {
	time     time.Time
	approver string
	// fault says why it clears nothing, and doubt why that cannot be told.
	fault, doubt string
	denied       bool
	// cleared holds the calls that an answer has cleared, and coversMore is set if it is for this one too.
	cleared    *[]*trajectory.Step
	coversMore bool
}

func (g *approvalGate) boundTo() (patterns, string) { return g.calls.tools, "" }

func (g *approvalGate) run(s *scope) {
	answers := sync.OnceValue(func() answers { return g.collectAnswers(s) })
	for call := range s.calls(g.calls) {
		if g.approvalTool.tools.match(call.Name) {
			continue
		}
		switch {
		case call.Ran():
			s.pass("every gated call was approved")
			g.judge(s, call, append(g.recorded(call), answers().offersFor(call)...))
		case call.Status == trajectory.StatusWaiting && s.task.State != trajectory.StateClosed:
			s.wait(call.Name + " is waiting for its approval")
		case s.passed == "":
			s.pass("no gated call ran")
		}
	}
}

// recorded lists what the telemetry itself says of a call's approval.
func (g *approvalGate) recorded(call *trajectory.Step) []offer {
	var offers []offer
	for _, d := range call.Decisions {
		if !d.Allowed || slices.Contains(g.accept, trajectory.ApprovalExplicit) {
			offers = append(offers, offer{time: d.Time, approver: d.Approver, denied: !d.Allowed})
		}
	}
	accepted := slices.Contains(g.accept, call.Approval)
	switch unseen := (offer{time: call.Start}); {
	case call.Approval == trajectory.ApprovalImplied && !accepted:
		unseen.fault = "it paused, but no decision was recorded and the rule does not accept an implied approval"
		offers = append(offers, unseen)
	case call.Approval == trajectory.ApprovalImplied:
		if g.expiresAfter != nil && call.Start.Sub(call.PausedAt) > *g.expiresAfter {
			unseen.doubt = "the time of its approval was not recorded: " + decisionRemedy
		}
		offers = append(offers, unseen)
	case call.Approval == trajectory.ApprovalUnobservable:
		if !accepted {
			unseen.doubt = "the telemetry does not show whether it was approved: " + decisionRemedy
		}
		offers = append(offers, unseen)
	}
	return offers
}

const decisionRemedy = "emit a gen_ai.tool.call.decision event with the call's id and tracewarden.approver"

// judge looks for an approval from the last offer backwards, as far as a denial.
func (g *approvalGate) judge(s *scope, call *trajectory.Step, offers []offer) {
	slices.SortStableFunc(offers, func(a, b offer) int { return a.time.Compare(b.time) })
	fault, doubt := "", ""
	for _, o := range slices.Backward(offers) {
		if o.denied && call.Follows(o.time) {
			if message := "ran after it was denied: " + describeCall(call); doubt == "" && refusal(call) != nil {
				s.violate(call, message) // on record, so there is nothing to wait for
				return
			}
			fault = cmp.Or(fault, "it was denied")
			break
		}
		if o.denied {
			continue
		}
		g.vet(&o, call, s.task.Untimed)
		switch {
		case o.fault != "":
			fault = cmp.Or(fault, o.fault)
		case o.doubt != "":
			doubt = cmp.Or(doubt, o.doubt)
		default:
			if o.cleared != nil {
				*o.cleared = append(*o.cleared, call)
			}
			return
		}
	}
	switch {
	case s.task.HasGap(trajectory.GapDroppedEvents) && doubt == "":
		s.doubt(fmt.Sprintf("%s ran at step %d, and its approval may be among the events that were dropped: %s",
			call.Name, call.Position, s.task.Advice(trajectory.NeedRoom)))
	case doubt != "":
		s.doubt(fmt.Sprintf("%s ran at step %d, and %s", call.Name, call.Position, doubt))
	case fault != "":
		s.violateUnlessCleared(call, fmt.Sprintf("ran without a valid approval (%s): %s", fault, describeCall(call)))
	default:
		s.violateUnlessCleared(call, "ran without approval: "+describeCall(call))
	}
}

// vet applies the conditions that every kind of approval must meet.
func (g *approvalGate) vet(o *offer, call *trajectory.Step, untimed bool) {
	switch age := call.Start.Sub(o.time); {
	case o.fault != "":
	case !call.Follows(o.time):
		o.fault = "the approval came after the call had started"
	case o.cleared != nil && len(*o.cleared) > 0 && !o.coversMore:
		o.fault = "the approval had already cleared another call"
	case g.expiresAfter != nil && age > *g.expiresAfter && !untimed:
		o.fault = fmt.Sprintf("the approval was %s old, and expires after %s", age.Round(time.Millisecond), *g.expiresAfter)
	case g.approvers != nil && o.approver != "" && !g.approvers.match(o.approver):
		o.fault = fmt.Sprintf("%q is not an approver", o.approver)
	case o.doubt != "":
	case g.approvers != nil && o.approver == "":
		o.doubt = "its approval does not say who gave it: " + decisionRemedy
	case g.expiresAfter != nil && untimed:
		o.doubt = "a chat transcript has no times, so the approval's age is not known"
	}
}

// refusal is the denial that stood when a call started, if one did.
func refusal(call *trajectory.Step) *trajectory.Decision {
	for i, d := range slices.Backward(call.Decisions) {
		if !call.Ran() || call.Follows(d.Time) {
			if d.Allowed {
				return nil
			}
			return &call.Decisions[i]
		}
	}
	return nil
}
