package rules_test

import (
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
)

// FuzzRuleFile wants an error that names the file, or a policy that can judge.
func FuzzRuleFile(f *testing.F) {
	for _, rule := range rules.Default().Rules() {
		f.Add("rules:\n- " + strings.ReplaceAll(rule.Source, "\n", "\n  "))
	}
	f.Add(`rules:
- {name: a, severity: minor, agents: [s*], when: task.tool_calls > 1, forbid: &f {tool: [x, "*"], where: args.amount > 5}}
- {name: b, scope: turn, require_approval: {<<: *f, approval_tool: lookup_order, expires_after: 1s}}`)
	f.Add("rules: [{name: c, budget: {tokens: 1, duration: 1ms, per_tool: 1}}, {name: d, claims: {builtin: [checks]}}]")
	for _, kind := range []string{"allow: {tool: [a]}", "require: {tool: a}", "loop: {}", "schema: {}", "expr: 'true'"} {
		f.Add("rules:\n- name: e\n  " + kind)
	}
	task := spantest.Capture("langgraph-openinference/approved").Task()
	f.Fuzz(func(t *testing.T, text string) {
		policy, err := rules.Parse("fuzzed.yaml", strings.NewReader(text))
		if err != nil {
			if !strings.Contains(err.Error(), "fuzzed.yaml") {
				t.Errorf("the error names no place: %v", err)
			}
			return
		}
		for _, verdict := range policy.Evaluate(task).Verdicts {
			if verdict.Crashed() {
				t.Error(verdict.Reason)
			}
		}
	})
}
