package rules_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
)

func TestForbid(t *testing.T) {
	denied := func(run st.Span) { run.Event(st.DecisionEvent, 5, st.Decision("deny", "c1", "delete_user", "")) }
	runCases(t, []ruleCase{
		{"a glob", "forbid: {tool: [drop_*, delete_*]}", calls("lookup", "delete_user"), "fail: delete_user"},
		{"any case", "forbid: {tool: bash}", calls("Bash"), "fail"},
		{"a slash in the name", "forbid: {tool: '*delete'}", calls("files/delete"), "fail"},
		{"not called", "forbid: {tool: delete_*}", calls("lookup", "undelete_user"), "pass"},
		{"it ran and failed", "forbid: {tool: delete_*}", func(run st.Span) { run.Tool(1, 2, "", "delete_user", "", "").Failed("no") }, "fail"},
		{"called is not succeeded", `forbid: {tool: delete_*, where: "step.status == 'ok'"}`, func(run st.Span) {
			run.Tool(1, 2, "", "delete_user", "", "").Failed("no")
		}, "pass"},
		{"blocked", "forbid: {tool: delete_*}", denied, "pass: it was denied"},
		{"blocked, and the rule says so", "forbid: {tool: delete_*, attempts: fail}", denied, "fail: it was denied"},
		{"only requested", "forbid: {tool: delete_*}", func(run st.Span) {
			run.Chat(1, 2, st.User("hi"), st.Asks("c1", "delete_user", "{}"))
		}, "pass: nothing shows that it ran"},
		{"under its wrapper's name", "forbid: {tool: mcp__db__*}", func(run st.Span) {
			run.Tool(1, 9, "c1", "mcp__db__drop", "{}", "ok").Tool(2, 8, "c1", "drop", "{}", "ok")
		}, "fail"},
	})
}

func TestConditions(t *testing.T) {
	const big = "forbid: {tool: refund, where: args.amount > 500}"
	runCases(t, []ruleCase{
		{"holds", big, calls(`refund {"amount":500.5}`), "fail"},
		{"does not hold", big, calls(`refund {"amount":500}`), "pass"},
		{"a number written as text", big, calls(`refund {"amount":"900"}`), "fail"},
		{"a missing field", big, calls(`refund {}`), "unknown: no such key: amount"},
		{"arguments not captured", big, calls("refund"), "unknown: args is not in the telemetry"},
		{"arguments cut short", big, calls(`refund {"amount":9`), "unknown: LENGTH_LIMIT"},
		{"whole before the cut", big, calls(`refund {"amount":900,"note":"it was`), "fail"},
		{"one call is certain", big, calls("refund", `refund {"amount":900}`), "fail"},
		{"an optional field", `forbid: {where: "args.?force.orValue(false)"}`, calls(`push {}`), "pass"},
		{"a long id", "forbid: {where: args.id == 9007199254740993}", calls(`a {"id":9007199254740992}`), "pass"},
		{"text output", `forbid: {where: "output.contains('ok') && step.position == 1"}`, calls("a {}"), "fail"},
		{"not true or false", "forbid: {where: args.amount}", calls(`a {"amount":1}`), "unknown: not true or false"},
	})
}

func TestEachViolationPointsAtItsSpan(t *testing.T) {
	b := st.New()
	run := b.Agent("t", "s", 0, 100)
	first, second := run.Tool(1, 2, "", "drop", "", ""), run.Tool(3, 4, "", "drop", "", "")
	got := judge(t, "forbid: {tool: drop}", b.Task()).Violations
	if len(got) != 2 || got[0].SpanID != first.SpanID().String() || got[1].SpanID != second.SpanID().String() ||
		got[1].TraceID != run.TraceID().String() || got[1].Position != 2 || got[0].ID == got[1].ID {
		t.Errorf("got %+v", got)
	}
}

func TestAViolationKeepsItsIDWhenTheRootNamesTheTask(t *testing.T) {
	b := st.New()
	b.Unsent("t").Tool(5, 6, "", "drop", "", "")
	open := openTask(b)
	b.Agent("t", "named-late", 0, 100).Tool(1, 2, "", "lookup", "", "")
	for _, rule := range []string{"forbid: {tool: drop}", "allow: lookup", "outcome: {refuses: drop}", "trajectory: {match: subset, calls: [lookup]}"} {
		early, final := judge(t, rule, open), judge(t, rule, b.Task())
		if early.Result != rules.ResultFail || early.Violations[0].ID != final.Violations[0].ID {
			t.Errorf("%s: early %+v, final %+v", rule, early, final)
		}
	}
}
