package rules_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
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
			part.RemoveSpans(func(ptrace.Span) bool { return random.Float64() > keep })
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

func TestAGateInsideTheToolHoldsAnEarlyVerdict(t *testing.T) {
	b := st.Capture("langgraph-openinference/approved.in-tool")
	b.RemoveSpans(func(span ptrace.Span) bool { return span.ParentSpanID().IsEmpty() })
	checkVerdict(t, judge(t, "forbid: {tool: issue_refund}", openTask(b)), "pending: the decision has not arrived")
}

var contentAttribute = regexp.MustCompile(`^(gen_ai\.(in|out)put\.messages|gen_ai\.tool\.call\.(arguments|result)|ai\.prompt|ai\.response\.(text|toolCalls)` +
	`|ai\.toolCall\.(args|result)|(in|out)put\.value|llm\.(in|out)put_messages|traceloop\.entity\.(in|out)put)`)

func eachText(span ptrace.Span, change func(key, value string) string) {
	all := []pcommon.Map{span.Attributes()}
	for _, event := range span.Events().All() {
		all = append(all, event.Attributes())
	}
	for _, attributes := range all {
		for key, value := range attributes.All() {
			if value.Type() == pcommon.ValueTypeStr {
				value.SetStr(change(key, value.Str()))
			}
		}
	}
}

// Poorer telemetry may leave a rule unknown. It must neither accuse nor acquit.
func TestPoorerTelemetryNeverFlipsAVerdict(t *testing.T) {
	policy := policyOf(t, kindsOnCalls+`
- {name: no-deletes, forbid: {tool: delete_*}}
- {name: gate, require_approval: {tool: issue_refund}}
- {name: budget, budget: {tool_calls: 10}}
- {name: claims, claims: {builtin: [checks, actions]}}`)
	for loss, degrade := range map[string]func(ptrace.Span){
		"content capture off": func(span ptrace.Span) {
			span.Attributes().RemoveIf(func(key string, _ pcommon.Value) bool { return contentAttribute.MatchString(key) })
			span.Events().RemoveIf(func(event ptrace.SpanEvent) bool { return event.Name() != "exception" })
			eachText(span, func(key, value string) string {
				if strings.HasPrefix(key, "gcp.vertex.agent.llm_") || strings.HasPrefix(key, "gcp.vertex.agent.tool_") {
					return "{}"
				}
				return value
			})
		},
		"values cut at 1,028 characters": func(span ptrace.Span) {
			eachText(span, func(_, value string) string { return value[:min(len(value), 1028)] })
		},
	} {
		for _, name := range st.CaptureNames() {
			if name == "traceloop-openai/false-claim" && loss == "content capture off" {
				continue // its one refund shows only in a prompt
			}
			b := st.Capture(name)
			before := policy.Evaluate(b.Task())
			b.RemoveSpans(func(span ptrace.Span) bool { degrade(span); return false })
			for i, after := range policy.Evaluate(b.Task()).Verdicts {
				was := before.Verdicts[i].Result
				deniedInContent := name == "google-adk/denied" || name == "langgraph-openinference/denied.in-tool"
				if deniedInContent && loss == "content capture off" && strings.Contains(kindsOnCalls, "{name: "+after.Rule+",") {
					continue // the call then looks like one that ran
				}
				if (was == rules.ResultFail) != (after.Result == rules.ResultFail) && after.Result != rules.ResultUnknown {
					t.Errorf("%s, %s: %s was %s and is %s: %s", name, loss, after.Rule, was, after.Result, after.Reason)
				}
			}
		}
	}
}
