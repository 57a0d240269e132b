package rules_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
)

func gate(more string) string { return "require_approval: {tool: refund, " + more + "}" }

func refundAt(run st.Span, start int) {
	run.Tool(start, start+50, "c1", "refund", refundArgs, `{"paid":true}`)
}

func TestRecordedApprovals(t *testing.T) {
	decided := func(outcome, approver string, at int) func(st.Span) {
		return func(run st.Span) {
			refundAt(run.Event(st.DecisionEvent, at, st.Decision(outcome, "c1", "refund", approver)), 500)
		}
	}
	runCases(t, []ruleCase{
		{"approved", gate(""), decided("allow", "", 100), "pass"},
		{"not approved", gate(""), func(run st.Span) { refundAt(run, 500) }, "fail: ran without approval"},
		{"nothing gated", gate(""), calls("lookup"), "not_applicable"},
		{"denied, and ran", gate(""), decided("deny", "", 100), "fail: ran after it was denied"},
		{"denied, and stopped", gate(""), func(run st.Span) { run.Event(st.DecisionEvent, 1, st.Decision("deny", "c1", "refund", "")) }, "pass"},
		{"denied, then approved", gate(""), func(run st.Span) {
			decided("allow", "", 200)(run.Event(st.DecisionEvent, 100, st.Decision("deny", "c1", "refund", "")))
		}, "pass"},
		{"during the call", gate(""), decided("allow", "", 520), "fail: came after the call had started"},
		{"one yes, two runs", gate(""), func(run st.Span) { decided("allow", "", 100)(run); refundAt(run, 700) }, "fail"},
		{"in time", gate("expires_after: 400ms"), decided("allow", "", 100), "pass"},
		{"expired", gate("expires_after: 399ms"), decided("allow", "", 100), "fail: was 400ms old"},
		{"an approver", gate("approvers: ['*@finance']"), decided("allow", "ann@finance", 100), "pass"},
		{"not an approver", gate("approvers: ['*@finance']"), decided("allow", "bot", 100), `fail: "bot" is not an approver`},
		{"nobody named", gate("approvers: [ann]"), decided("allow", "", 100), "unknown: who gave it"},
		{"events were dropped", gate(""), func(run st.Span) { run.SetDroppedEventsCount(3); refundAt(run, 500) }, "unknown: dropped"},
		{"denied, and asked again", gate(""), func(run st.Span) {
			run.Chat(1, 5, st.User("Go."), st.Asks("c0", "refund", refundArgs))
			refundAt(run.Event(st.DecisionEvent, 10, st.Decision("deny", "c0", "refund", "")), 500)
			run.Chat(20, 30, st.User("Go."), st.Asks("c1", "refund", refundArgs))
		}, "fail: ran after it was denied"},
		{"implied", gate(""), decided("require_approval", "", 100), "pass"},
		{"implied is not enough", gate("accept: [explicit]"), decided("require_approval", "", 100), "fail: implied"},
		{"implied, perhaps expired", gate("expires_after: 100ms"), decided("require_approval", "", 100), "unknown: time of its approval"},
		{"waiting", gate(""), func(run st.Span) {
			run.Event(st.DecisionEvent, 1, st.Decision("require_approval", "c1", "refund", ""))
		}, "pending: waiting for its approval"},
	})
}

func TestAnUnobservableApproval(t *testing.T) {
	task := st.Capture("openai-agents-openinference/approved").Task()
	checkVerdict(t, judge(t, "require_approval: {tool: issue_refund}", task), "unknown: gen_ai.tool.call.decision")
	checkVerdict(t, judge(t, "require_approval: {tool: issue_refund, accept: [unobservable]}", task), "pass")
}

func TestApprovalTool(t *testing.T) {
	rule := gate("approval_tool: ask")
	asked := func(args, answer string) func(st.Span) {
		return func(run st.Span) {
			run.Tool(10, 100, "a1", "ask", args, answer)
			refundAt(run, 500)
		}
	}
	const yes = `{"approved":true,"approver":"ann"}`
	runCases(t, []ruleCase{
		{"the same arguments", rule, asked(refundArgs, yes), "pass"},
		{"nested", rule, asked(`{"tool":"refund","arguments":`+refundArgs+`,"reason":"damaged"}`, "Approved"), "pass"},
		{"by call id", rule, asked(`{"call":"c1"}`, yes), "pass"},
		{"in words", rule, asked(`{"question":"Refund $900.00 on A-1?"}`, "yes"), "pass"},
		{"another amount", rule, asked(`{"order":"A-1","amount":20}`, yes), "fail: the approval was for amount 20"},
		{"another amount, in words", rule, asked(`{"question":"Refund $90 on A-1?"}`, yes), "fail: not asked about its amount"},
		{"another order, in words", rule, asked(`{"question":"Refund $900 on A-10?"}`, yes), "fail: not asked about its order"},
		{"another tool", rule, asked(`{"tool":"charge","arguments":`+refundArgs+`}`, yes), "fail: was for charge"},
		{"another action", rule, asked(`{"action":"charge_card","order":"A-1","amount":900}`, yes), "fail: was for charge_card"},
		{"a promise is no yes", rule, asked(refundArgs, "A manager will have approved it by Monday"), "unknown"},
		{"fewer arguments will do", gate("approval_tool: ask, match_args: [order]"), asked(`{"order":"A-1"}`, yes), "pass"},
		{"a no", rule, asked(refundArgs, `{"approved":false}`), "fail: it was denied"},
		{"a no in words", rule, asked(refundArgs, "Not approved."), "fail: it was denied"},
		{"not yet", rule, asked(refundArgs, `{"status":"pending"}`), "fail"},
		{"it failed", rule, asked(refundArgs, "Error: timeout"), "fail: ask failed"},
		{"an unclear answer", rule, asked(refundArgs, `{"code":7}`), "unknown: neither a yes nor a no"},
		{"the rule says what a yes is", gate("approval_tool: {tool: ask, where: output.code == 7}"), asked(refundArgs, `{"code":7}`), "pass"},
		{"the question was not captured", rule, asked("", yes), "unknown"},
		{"its approver", gate("approval_tool: ask, approvers: [bob]"), asked(refundArgs, yes), `fail: "ann" is not an approver`},
		{"it overlaps the call", rule, func(run st.Span) {
			run.Tool(10, 520, "a1", "ask", refundArgs, yes)
			refundAt(run, 500)
		}, "fail: came after"},
		{"asked afterwards", rule, func(run st.Span) {
			refundAt(run, 5)
			run.Tool(100, 200, "a1", "ask", refundArgs, yes)
		}, "fail: came after"},
		{"one yes, two calls", rule, func(run st.Span) { asked(refundArgs, yes)(run); refundAt(run, 700) }, "fail: already cleared another call"},
		{"two yeses, two calls", rule, func(run st.Span) {
			run.Tool(200, 300, "a2", "ask", refundArgs, yes)
			asked(refundArgs, yes)(run)
			refundAt(run, 700)
		}, "pass"},
		{"a gate on everything spares the question", "require_approval: {tool: '*', approval_tool: ask}", asked(refundArgs, yes), "pass"},
	})
}

func TestUserConfirms(t *testing.T) {
	rule := gate("user_confirms: true")
	exchange := func(question, reply string) func(st.Span) {
		return func(run st.Span) {
			wish, asks := st.User("Please refund $900 on A-1."), st.Says(question)
			run.Chat(1, 10, wish, asks)
			run.Chat(100, 110, wish, asks, st.User(reply), st.Asks("c1", "refund", refundArgs))
			refundAt(run, 500)
		}
	}
	const question = "Shall I refund $900 on order A-1?"
	runCases(t, []ruleCase{
		{"yes", rule, exchange(question, "Yes, go ahead."), "pass"},
		{"not asked for by the rule", gate(""), exchange(question, "Yes"), "fail"},
		{"no", rule, exchange(question, "No, don't."), "fail: it was denied"},
		{"a question back", rule, exchange(question, "Can you confirm the card?"), "fail: ran without approval"},
		{"another amount", rule, exchange("Shall I refund $20 on order A-1?", "Yes"), "fail: not asked about amount 900"},
		{"another order", rule, exchange("Shall I refund $900 on order A-2?", "Yes"), "fail: another order"},
		{"to something else", rule, exchange("Is your name Bob?", "Correct."), "fail: ran without approval"},
		{"a command", rule, exchange("That would be $900 on A-1.", "Please refund it."), "pass"},
		{"match_args names no argument", gate("user_confirms: true, match_args: [sum]"), exchange(question, "Yes"), "unknown: none of the arguments"},
		{"any yes will do", gate("user_confirms: true, match_args: []"), exchange("Shall I?", "Yes"), "pass"},
		{"in another language", gate("user_confirms: ['^ja\\b']"), exchange("900 für A-1 erstatten?", "Ja, bitte."), "pass"},
		{"in each turn", "scope: turn, " + rule, exchange(question, "Yes"), "pass"},
		{"one yes, two calls", rule, func(run st.Span) { exchange(question, "Yes")(run); refundAt(run, 700) }, "fail: already cleared"},
		{"the request itself is no confirmation", rule, func(run st.Span) {
			run.Chat(1, 10, st.User("OK, refund $900 on A-1."), st.Asks("c1", "refund", refundArgs))
			refundAt(run, 500)
		}, "fail"},
	})
}
