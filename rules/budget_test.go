package rules_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
)

func TestBudget(t *testing.T) {
	threeCalls := calls("a", "b", "a")
	twoChats := func(run st.Span) {
		run.Chat(1, 9).With(st.Attrs{"gen_ai.usage.cost": 0.1})
		run.Chat(11, 19).With(st.Attrs{"gen_ai.usage.cost": 0.2})
	}
	oneUncounted := func(run st.Span) {
		run.Chat(1, 9)
		run.Child("chat", 11, 19, st.Attrs{"gen_ai.operation.name": "chat"})
	}
	twoTurns := func(run st.Span) {
		run.Chat(1, 9, st.User("a"), st.Says("b"))
		run.Chat(500, 509, st.User("a"), st.Says("b"), st.User("c"), st.Says("d"))
	}
	runCases(t, []ruleCase{
		{"at the limit", "budget: {tool_calls: 3}", threeCalls, "pass"},
		{"over it", "budget: {tool_calls: 2}", threeCalls, "fail: used 3 tool calls; the budget is 2"},
		{"zero is a budget", "budget: {tool_calls: 0}", calls("a"), "fail"},
		{"zero can be met", "budget: {tool_calls: 0}", twoChats, "pass"},
		{"a call that never ran is free", "budget: {tool_calls: 0}", func(run st.Span) { run.Chat(1, 2, st.User("hi"), st.Asks("c", "a", "{}")) }, "pass"},
		{"picked calls", "budget: {tool: a, tool_calls: 2}", threeCalls, "pass"},
		{"each tool", "budget: {per_tool: 1}", threeCalls, "fail: used 2 calls of a"},
		{"named tools", "budget: {per_tool: {a: 2, b: 0}}", threeCalls, "fail: used 1 calls of b"},
		{"steps", "budget: {steps: 2}", func(run st.Span) { twoChats(run); run.Tool(20, 21, "", "a", "", "") }, "fail: used 3 steps"},
		{"model calls", "budget: {model_calls: 1}", twoChats, "fail"},
		{"model calls that are not recorded", "budget: {model_calls: 1}", threeCalls, "unknown: no model call was recorded"},
		{"tokens", "budget: {tokens: 239}", twoChats, "fail: used 240 tokens"},
		{"input and output apart", "budget: {input_tokens: 200, output_tokens: 39}", twoChats, "fail: 40 output tokens"},
		{"some tokens missing", "budget: {tokens: 1000}", oneUncounted, "unknown: do not report"},
		{"some missing, and over anyway", "budget: {tokens: 100}", oneUncounted, "fail"},
		{"cost to the cent", "budget: {cost_usd: 0.3}", twoChats, "pass"},
		{"cost over", "budget: {cost_usd: 0.29}", twoChats, "fail: used 0.3 USD"},
		{"an unknown price is not free", "budget: {cost_usd: 5}", oneUncounted, "unknown: prices"},
		{"the task's own cost", "budget: {cost_usd: 1}", func(run st.Span) { run.With(st.Attrs{"tracewarden.cost_usd": 2.0}).Chat(1, 2) }, "fail"},
		{"duration", "budget: {duration: 999ms}", threeCalls, "fail: used 1s"},
		{"duration met", "budget: {duration: 1s}", threeCalls, "pass"},
		{"duration of a transcript", "budget: {duration: 1h}", func(run st.Span) { run.With(st.Attrs{"tracewarden.untimed": true}) }, "unknown"},
		{"the whole chat", "budget: {model_calls: 1}", twoTurns, "fail"},
		{"each turn", "scope: turn, budget: {model_calls: 1, duration: 600ms}", twoTurns, "pass"},
		{"a turn over", "scope: turn, budget: {tokens: 100}", twoTurns, "fail: in turn 1; the budget is 100 (and 1 more)"},
	})
}

func TestAnOverrunIsOneViolationAtTheStepThatCrossed(t *testing.T) {
	b := st.New()
	calls("a", "b", "c", "d")(b.Agent("t", "s", 0, 100))
	if got := judge(t, "budget: {tool_calls: 2}", b.Task()).Violations; len(got) != 1 || got[0].Position != 3 {
		t.Errorf("got %+v", got)
	}
}
