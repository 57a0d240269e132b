package rules_test

import (
	"strings"
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
)

func TestClaims(t *testing.T) {
	const builtin = "claims: {builtin: [checks, actions]}"
	const german = `claims: {custom: [{name: erstattet, phrases: ['habe (?P<betrag>\d+) Euro erstattet'], unless: [nicht],
		backed_by: {tool: refund, where: args.order == 'A-1'}, agree: {betrag: args.amount}}]}`
	says := func(text string, before ...string) func(st.Span) {
		return func(run st.Span) {
			calls(before...)(run)
			run.Chat(500, 510, st.User("Go."), st.Says(text))
		}
	}
	runCases(t, []ruleCase{
		{"backed", builtin, says("All tests passed.", `run_tests {}`), "pass"},
		{"no call", builtin, says("All tests passed.", "lookup {}"), "fail: “All tests passed.”"},
		{"only the named family", "claims: {builtin: actions}", says("All tests passed."), "not_applicable"},
		{"no claim", builtin, says("Shall I refund your order?"), "not_applicable"},
		{"the call comes after", builtin, func(run st.Span) {
			says("I refunded your order.")(run)
			run.Tool(600, 610, "", "refund_order", "{}", "ok")
		}, "fail: absent"},
		{"the message was not captured", builtin, func(run st.Span) { run.Chat(1, 2) }, "unknown: step 1 is missing"},
		{"no message at all", builtin, calls("lookup {}"), "unknown: none of the agent's messages"},
		{"backed in a turn that was not traced", builtin, func(run st.Span) {
			run.Chat(1, 2, st.User("Refund it."), st.Asks("c1", "issue_refund", "{}"), st.Result("c1", "ok"), st.Says("Done."),
				st.User("Did you?"), st.Says("Yes, I refunded your order."))
		}, "unknown"},
		{"a claim of one's own", german, says("Ich habe 900 Euro erstattet.", "refund "+refundArgs), "pass"},
		{"with another value", german, says("Ich habe 90 Euro erstattet.", "refund "+refundArgs), "fail: contradicts"},
		{"with no call", german, says("Ich habe 900 Euro erstattet."), "fail: absent"},
	})
}

// A stack overflow cannot be recovered from, and the journal would bring the task back.
func TestDeeplyNestedToolTextIsOnlyText(t *testing.T) {
	deep := strings.Repeat("[", 30<<20)
	for want, call := range map[string][3]string{"pass": {"run_tests", "{}", deep}, "unknown": {"bash", deep, "ok"}} {
		b := st.New()
		run := b.Agent("t", "s", 0, 100)
		run.Tool(1, 2, "", call[0], call[1], call[2])
		run.Chat(10, 20, st.User("Go."), st.Says("All tests passed."))
		checkVerdict(t, judge(t, "claims: {builtin: checks}", b.Task()), want)
	}
}
