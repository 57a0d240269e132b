package suggest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tracewarden/tracewarden/internal/policy/rulelint"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

func taskOf(agent string, tools ...string) *trajectory.Task {
	task := &trajectory.Task{Agent: agent, Service: agent, State: trajectory.StateClosed, Turns: []trajectory.Turn{{Number: 1}}}
	for i, tool := range tools {
		task.Steps = append(task.Steps, trajectory.Step{Position: i + 1, Turn: 1, Kind: trajectory.StepKindTool, Name: tool, Agent: agent, Status: trajectory.StatusOK})
	}
	return task
}

// policyFor is the suggestion, which must lint clean.
func policyFor(t *testing.T, tasks ...*trajectory.Task) (*rules.Policy, string) {
	t.Helper()
	var traffic Traffic
	for _, task := range tasks {
		traffic.Add(task)
	}
	path := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(path, []byte(traffic.Policy()), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := rulelint.Lint(t.Context(), []string{path}, nil)
	if err != nil || len(report.Errors)+len(report.Warnings) > 0 {
		t.Fatalf("%v %+v in:\n%s", err, report, traffic.Policy())
	}
	policy, err := rules.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return policy, traffic.Policy()
}

func failsAllow(policy *rules.Policy, task *trajectory.Task) bool {
	for _, verdict := range policy.Evaluate(task).Verdicts {
		if verdict.Kind == "allow" && verdict.Result == rules.ResultFail {
			return true
		}
	}
	return false
}

func TestAnyNameIsWrittenSoThatItMatchesItselfAlone(t *testing.T) {
	odd := []string{
		"*", "a[0", `a\`, "null", "yes", "123", "a: b", "# x", "x\n  - name: y", "\x1b[2J", "\xff", "日本語", "a,b", "a|b", "^a$", "x_.*", "```",
		"a\u00A0b", "%s", `"`, strings.Repeat("long", 500),
	}
	for seed := range 30 {
		odd = append(odd, "x"+rapid.String().Example(seed))
	}
	for _, name := range odd {
		seen := taskOf(name, name, "delete "+name, strings.ToUpper(name))
		policy, text := policyFor(t, seen, taskOf("", "", "other"))
		if failsAllow(policy, seen) || !failsAllow(policy, taskOf(name, "unseen")) {
			t.Errorf("%q is not matched as it should be by:\n%s", name, text)
		}
	}
}

func TestAnAgentThatIsAlsoASubAgentKeepsItsRulesToItself(t *testing.T) {
	parent := taskOf("triage", "route", "refund")
	parent.Steps[1].Agent = "billing"
	policy, text := policyFor(t, parent, taskOf("billing", "invoice"))
	if failsAllow(policy, parent) {
		t.Errorf("the traffic fails its own policy:\n%s", text)
	}
}

func TestABudgetIgnoresAnOutlier(t *testing.T) {
	tasks := []*trajectory.Task{taskOf("a", strings.Fields(strings.Repeat("t ", 150))...)}
	for range 199 {
		tasks = append(tasks, taskOf("a", strings.Fields(strings.Repeat("t ", 10))...))
	}
	if _, text := policyFor(t, tasks...); !strings.Contains(text, "tool_calls: 15 # median 10, p99 10, highest 150") || strings.Contains(text, "tokens:") {
		t.Error(text)
	}
}

func TestLooksDestructive(t *testing.T) {
	for want, tools := range map[bool]string{
		true:  "delete_user dropTable mcp__crm__delete_list issue_refund transfer_funds cancel-order clear.purge delete_history",
		false: "get_refund list_deleted refund_status transfer_to_human_agents dropdown check_cancel_window search",
	} {
		for tool := range strings.FieldsSeq(tools) {
			if looksDestructive(tool) != want {
				t.Errorf("%s: got %v", tool, !want)
			}
		}
	}
}
