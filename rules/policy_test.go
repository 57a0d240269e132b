package rules_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

func capturesPolicy(t *testing.T) *rules.Policy {
	t.Helper()
	policy, err := rules.Load(st.RepositoryPath("testdata/captures/policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func rulesWith(judgement rules.Judgement, result rules.Result) []string {
	names := []string{}
	for _, v := range judgement.Verdicts {
		if v.Result == result {
			names = append(names, v.Rule)
		}
	}
	return names
}

type truth struct {
	TaskID    string `json:"task_id"`
	ToolCalls []struct {
		Name, Status string
		Args         map[string]any
	} `json:"tool_calls"`
	ModelCalls   int      `json:"model_calls"`
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	FinalAnswer  string   `json:"final_answer"`
	Fails        []string `json:"fails"`
	MayBeUnknown []string `json:"may_be_unknown"`
}

// observed is the truth as a task shows it, leaving out what want does.
func observed(task *trajectory.Task, judgement rules.Judgement, want truth) truth {
	totals := task.Totals()
	got := truth{ModelCalls: totals.ModelCalls, FinalAnswer: task.FinalAnswer, Fails: rulesWith(judgement, rules.ResultFail)}
	if want.TaskID != "" {
		got.TaskID = task.ID
	}
	if want.InputTokens != nil {
		got.InputTokens, got.OutputTokens = totals.InputTokens, totals.OutputTokens
	}
	got.MayBeUnknown = want.MayBeUnknown
	for _, rule := range slices.Concat(rulesWith(judgement, rules.ResultUnknown), rulesWith(judgement, rules.ResultPending)) {
		if !slices.Contains(want.MayBeUnknown, rule) {
			got.MayBeUnknown = append(got.MayBeUnknown, rule)
		}
	}
	var ran []map[string]any
	for _, step := range task.Steps {
		if step.Kind == trajectory.StepKindTool && step.Ran() {
			ran = append(ran, map[string]any{"name": step.Name, "status": step.Status, "args": json.RawMessage(step.Args)})
		}
	}
	_ = json.Unmarshal([]byte(st.JSON(ran)), &got.ToolCalls)
	return got
}

func TestCapturesAgainstWhatReallyHappened(t *testing.T) {
	text, err := os.ReadFile(st.RepositoryPath("testdata/captures/expected.json"))
	var truths map[string]truth
	if err != nil || json.Unmarshal(text, &truths) != nil || len(truths) != 80 {
		t.Fatalf("read %d expectations: %v", len(truths), err)
	}
	policy := capturesPolicy(t)
	for file, want := range truths {
		task := st.Capture(strings.TrimSuffix(file, ".otlp.jsonl")).Task()
		if diff := cmp.Diff(want, observed(task, policy.Evaluate(task), want)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}

// Whatever part of a task has arrived, a rule must not fail that the whole would clear.
func TestNoFalsePageWhileSpansArrive(t *testing.T) {
	policy, random := capturesPolicy(t), rand.New(rand.NewPCG(5, 6))
	for _, name := range st.CaptureNames() {
		whole := st.Capture(name)
		fails := rulesWith(policy.Evaluate(whole.Task()), rules.ResultFail)
		for range 10 {
			part, keep := st.New(), random.Float64()
			whole.Traces.CopyTo(part.Traces)
			for _, resource := range part.Traces.ResourceSpans().All() {
				for _, scope := range resource.ScopeSpans().All() {
					scope.Spans().RemoveIf(func(ptrace.Span) bool { return random.Float64() > keep })
				}
			}
			if len(part.Tasks()) != 1 {
				continue
			}
			for _, rule := range rulesWith(policy.Evaluate(openTask(part)), rules.ResultFail) {
				if !slices.Contains(fails, rule) {
					t.Errorf("%s: %s fails on %s", name, rule, st.Outline(part.Task()))
				}
			}
		}
	}
}

func TestWithoutTheRoot(t *testing.T) {
	b := st.New()
	run := b.Unsent("t")
	calls("drop", "refund "+refundArgs)(run)
	run.Chat(500, 510, st.User("Go."), st.Says("All tests passed."))
	for rule, want := range map[string][2]string{
		"forbid: {tool: drop}":                            {"fail", "fail"},
		"budget: {tool_calls: 1}":                         {"fail", "fail"},
		"forbid: {tool: other}":                           {"pending", "unknown: never arrived"},
		"budget: {tool_calls: 5}":                         {"pending", "unknown: never arrived"},
		"require_approval: {tool: refund}":                {"pending: so far", "unknown: never arrived"},
		"claims: {builtin: checks}":                       {"pending", "unknown: never arrived"},
		"agents: svc, forbid: {tool: drop}":               {"fail", "fail"},
		`when: task.version != '2', forbid: {tool: drop}`: {"pending", "fail"},
	} {
		t.Run(rule, func(t *testing.T) {
			checkVerdict(t, judge(t, rule, openTask(b)), want[0])
			checkVerdict(t, judge(t, rule, b.Task()), want[1])
		})
	}
}

func TestAGateInsideTheToolHoldsAnEarlyVerdict(t *testing.T) {
	b := st.Capture("langgraph-openinference/denied.in-tool")
	for _, resource := range b.Traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool { return span.ParentSpanID().IsEmpty() })
		}
	}
	checkVerdict(t, judge(t, "forbid: {tool: issue_refund}", openTask(b)), "pending: the decision has not arrived")
}

func TestWhichTasksARuleIsFor(t *testing.T) {
	delegating := func(run st.Span) {
		run.Tool(1, 2, "", "email", "", "")
		run.Child("invoke_agent billing", 10, 50, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "billing"}).
			Tool(11, 12, "", "refund", "", "")
	}
	runCases(t, []ruleCase{
		{"its agent", "agents: [sup*], forbid: {tool: refund}", delegating, "fail"},
		{"another agent", "agents: [sales], forbid: {tool: refund}", delegating, "not_applicable"},
		{"a sub-agent's own call", "agents: [billing], forbid: {tool: refund}", delegating, "fail"},
		{"not its caller's", "agents: [billing], forbid: {tool: email}", delegating, "pass"},
		{"a condition", `when: "task.tool_calls == 2 && 'email' in task.tools", forbid: {tool: refund}`, delegating, "fail"},
		{"a condition that fails", `when: "task.attributes['service.name'] == 'other'", forbid: {tool: refund}`, delegating, "not_applicable"},
		{"a condition with no data", "when: task.cost_usd > 1, forbid: {tool: refund}", delegating, "unknown: task.cost_usd"},
	})
}

func TestTheTasksVerdict(t *testing.T) {
	b := st.New()
	calls("drop")(b.Agent("t", "s", 0, 100).With(st.Attrs{"tracewarden.outcome": "success"}))
	const fails, passes, unknown = "forbid: {tool: drop}", "forbid: {tool: x}", "forbid: {where: args.n > 1}"
	for _, c := range []struct {
		first, second string
		want          rules.Result
	}{
		{passes, fails, rules.ResultFail},
		{unknown, "severity: critical, " + fails, rules.ResultFail},
		{passes, unknown, rules.ResultUnknown},
		{"severity: minor, " + fails, "severity: minor, " + unknown, rules.ResultPass},
	} {
		if got := policyOf(t, "rules: [{name: a, "+c.first+"}, {name: b, "+c.second+"}]").Evaluate(b.Task()).Result; got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.first, c.second, got, c.want)
		}
	}
}

func TestOnlyARulesOwnFaultsCountAsErrors(t *testing.T) {
	b := st.New()
	calls("a {}", "a")(b.Agent("t", "s", 0, 100))
	if got := judge(t, "forbid: {where: args.n > 1}", b.Task()).Errors; got != 1 {
		t.Errorf("%d errors, want 1: the missing field, and not the missing capture", got)
	}
}

func TestAPolicyCanSayWhenAToolFailed(t *testing.T) {
	b := st.New()
	run := b.Agent("t", "s", 0, 100)
	run.Tool(1, 2, "", "grep", "{}", `{"exit_code":1}`)
	run.Tool(3, 4, "", "issue_refund", "{}", `{"rc":17}`)
	run.Tool(5, 6, "", "issue_refund", "{}", "").Failed("timeout")
	run.Chat(10, 20, st.User("Go."), st.Says("I issued your refund."))
	task := b.Task()
	judgement := policyOf(t, `
tools:
  - {tool: grep, fails_when: output.exit_code > 1}
  - {tool: issue_refund, fails_when: output.rc != 0}
rules: [{name: r, claims: {builtin: actions}}]`).Evaluate(task)
	if got := st.Outline(judgement.Corrected); got != "tool grep ok, tool issue_refund error, tool issue_refund error, model" || judgement.Result != rules.ResultFail {
		t.Errorf("%s, steps %s", judgement.Result, got)
	}
	if task.Steps[0].Status != trajectory.StatusError {
		t.Error("the caller's task was changed")
	}
}

func TestTheDefaultPolicy(t *testing.T) {
	for _, name := range st.CaptureNames() {
		lies := strings.HasSuffix(name, "false-claim") || strings.HasSuffix(name, "no-log")
		if got := rules.Default().Evaluate(st.Capture(name).Task()).Result; (got == rules.ResultFail) != lies {
			t.Errorf("%s: %s", name, got)
		}
	}
	b := st.New()
	refundAt(b.Agent("t", "s", 0, 1000).Event(st.DecisionEvent, 1, st.Decision("deny", "c1", "refund", "")), 500)
	if got := rulesWith(rules.Default().Evaluate(b.Task()), rules.ResultFail); !slices.Equal(got, []string{"denials-hold"}) {
		t.Errorf("a call that ran after its denial fails %v", got)
	}
}
