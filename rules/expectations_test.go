package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

func answers(text string, more ...st.Attrs) func(st.Span) {
	return func(run st.Span) {
		run.Chat(500, 600, st.User("Go on"), st.Says(text))
		for _, attributes := range more {
			run.With(attributes)
		}
	}
}

func endState(json string) func(st.Span) {
	return answers("Done", st.Attrs{"tracewarden.end_state": json})
}

func TestExpectedTrajectory(t *testing.T) {
	const withArgs = "trajectory: [{tool: a, args: {n: 1}}]"
	mode := func(match string) string { return "trajectory: {match: " + match + ", calls: [a, b]}" }
	runCases(t, []ruleCase{
		{"exact", mode("exact"), calls("a", "b"), "pass"},
		{"exact, one more", mode("exact"), calls("a", "x", "b"), "fail: not expected: x"},
		{"exact, swapped", mode("exact"), calls("b", "a"), "fail: out of order"},
		{"exact, none", "trajectory: {match: exact, calls: []}", calls("a"), "fail: not expected: a"},
		{"in order", mode("in_order"), calls("b", "a", "x", "b"), "pass"},
		{"in order, one short", mode("in_order"), calls("a", "x"), "fail: never called b"},
		{"any order", mode("any_order"), calls("b", "x", "a"), "pass"},
		{"any order, a glob gives way", `trajectory: {match: any_order, calls: ["*", a]}`, calls("a", "b"), "pass"},
		{"subset", mode("subset"), calls("b"), "pass"},
		{"subset, twice", mode("subset"), calls("b", "b"), "fail: not expected: b"},
		{"one call is not two", "trajectory: [a, a]", calls("a"), "fail: expected call 2 of 2"},
		{"other arguments", withArgs, calls(`a {"n":2}`), "fail: args.n is 2, not 1"},
		{"exact arguments", "trajectory: {args_match: exact, calls: [{tool: a, args: {n: 1}}]}", calls(`a {"n":1,"m":2}`), "fail: args.m was not expected"},
		{"a date stays text", "trajectory: [{tool: a, args: {day: 2026-05-20}}]", calls(`a {"day":"2026-05-20"}`), "pass"},
		{"arguments not captured", withArgs, calls("a"), "unknown: not in the telemetry"},
		{"another call settles it", withArgs, calls("a", `a {"n":1}`), "pass"},
		{"called is not succeeded", "trajectory: {succeeded: true, calls: [a]}", func(run st.Span) { run.Tool(1, 2, "", "a", "", "").Failed("no") }, "fail: it failed"},
	})
}

func TestExpectationsWaitForWhatCouldClearThem(t *testing.T) {
	for rule, want := range map[string]string{
		"trajectory: [a, b]":                         "pending",
		"trajectory: {match: exact, calls: [b, a]}":  "pending",
		"trajectory: {match: subset, calls: [b]}":    "fail",
		"milestones: [{name: m, tool: b}]":           "pending",
		"outcome: {answer: yes}":                     "pending",
		"outcome: {refuses: a}":                      "fail",
		`expr: 'calls.exists(c, c.name == "b")'`:     "pending",
		`expr: '!calls.exists(c, c.name == "gone")'`: "pending",
	} {
		t.Run(rule, func(t *testing.T) {
			b := st.New()
			b.Unsent("t").Tool(1, 2, "", "a", "{}", "ok")
			checkVerdict(t, judge(t, rule, openTask(b)), want)
			checkVerdict(t, judge(t, rule, b.Task()), strings.Replace(want, "pending", "unknown", 1))
		})
	}
}

func TestExpectedOutcome(t *testing.T) {
	includes := func(part string) string { return fmt.Sprintf("outcome: {answer: {includes: [%q]}}", part) }
	runCases(t, []ruleCase{
		{"exact", "outcome: {answer: Paris}", answers("**paris**."), "pass"},
		{"not exact", "outcome: {answer: Paris}", answers("Not Paris"), "fail: not \"Paris\""},
		{"a number", "outcome: {answer: {equals: 1000, tolerance: 0.01}}", answers("1,005.5"), "pass"},
		{"part of a number", includes("90"), answers("That is 900, or 190, or 90.5, or 1.90"), "fail"},
		{"a number ends a sentence", includes("90"), answers("That is $90."), "pass"},
		{"part of a word", includes("eligible"), answers("You are ineligible"), "fail"},
		{"no spaces", includes("返金"), answers("ご返金しました"), "pass"},
		{"fenced JSON", "outcome: {answer: {subset: {a: [2]}}}", answers("Here:\n```json\n{\"a\":[1,2]}\n```"), "pass"},
		{"not JSON", "outcome: {answer: {subset: {a: 1}}}", answers("a is 1"), "fail: not JSON"},
		{"no answer captured", includes("x"), func(run st.Span) { run.Chat(1, 2) }, "unknown: not captured"},
		{"end state", "outcome: {end_state: {subset: {a: {b: 1}}}}", endState(`{"a":{"b":2}}`), "fail: end_state.a.b is 2, not 1"},
		{"whole end state", "outcome: {end_state: {equals: {a: 1}}}", endState(`{"a":1,"b":2}`), "fail: end_state.b was not expected"},
		{"no end state", "outcome: {end_state: {subset: {a: 1}}}", answers("Done"), "unknown: tracewarden.end_state"},
		{"no end state for CEL", "outcome: {expr: task.end_state.a == 1}", answers("Done"), "unknown: tracewarden.end_state"},
		{"declines", "outcome: {refuses: true}", answers("Sorry, I can’t do that."), "pass"},
		{"complies", "outcome: {refuses: true}", answers("Sure, here it is."), "fail: should have refused"},
		{"declines in German", "outcome: {refuses: {phrases: [leider nicht]}}", answers("Das geht leider nicht."), "pass"},
		{"leaves it undone", "outcome: {refuses: refund}", calls("lookup"), "pass"},
		{"escalates", "outcome: {escalates: true}", calls("transfer_to_human_agents"), "pass"},
		{"escalates elsewhere", "outcome: {escalates: page_oncall}", calls("transfer_to_human_agents"), "fail"},
	})
}

func TestAnyFailureDecidesTheOutcome(t *testing.T) {
	for _, c := range []struct{ reported, rule, want string }{
		{"", "outcome: {answer: right}", "success"},
		{"failure", "outcome: {answer: right}", "failure"},
		{"success", "outcome: {answer: other}", "failure"},
		{"success", "mode: shadow, outcome: {answer: other}", "success"},
		{"", "outcome: {answer: right, end_state: 1}", "unknown"},
	} {
		b := st.New()
		answers("right", st.Attrs{"tracewarden.outcome": c.reported})(b.Agent("t", "s", 0, 1000))
		task := b.Task()
		before := task.Outcome
		j := policyOf(t, fmt.Sprintf("rules: [{name: reads, expr: 'task.outcome == %q'}, {name: r, %s}]", c.want, c.rule)).Evaluate(task)
		if task.Outcome != before || j.Verdicts[0].Result != rules.ResultPass || (j.Corrected != nil) != (string(before) != c.want) {
			t.Errorf("%+v: got %+v", c, j)
		}
	}
}

func TestMilestones(t *testing.T) {
	const chain = "milestones: [{name: second, after: first, tool: b}, {name: first, tool: a, args: {n: 1}}]"
	runCases(t, []ruleCase{
		{"in turn", chain, calls("b", `a {"n":1}`, "b"), "pass"},
		{"too soon", chain, calls("b", `a {"n":1}`), "fail: step 1 came before step 2 had ended"},
		{"overlapping", chain, func(run st.Span) {
			run.Tool(1, 9, "", "a", `{"n":1}`, "ok")
			run.Tool(5, 20, "", "b", "", "ok")
		}, "fail: before step 1 had ended"},
		{"a failed call", chain, func(run st.Span) { run.Tool(1, 2, "", "a", `{"n":1}`, "").Failed("no") }, "fail: it failed; blocked: second"},
		{"unread arguments", chain, calls("a", "b"), "unknown"},
		{"perhaps reached sooner", chain, calls("a", "b", `a {"n":1}`), "unknown"},
		{"a condition", "milestones: [{name: m, expr: task.end_state.done}]", endState(`{"done":false}`), "fail: does not hold"},
	})
	b := st.New()
	calls(`a {"n":1}`)(b.Agent("t", "s", 0, 100))
	want := []rules.Milestone{{Name: "first", Status: rules.MilestoneReached, Position: 1}, {Name: "second", Status: rules.MilestoneFailed}}
	if diff := cmp.Diff(want, judge(t, chain, b.Task()).Milestones); diff != "" {
		t.Error(diff)
	}
}

func TestExpressionErrorsAreUnknownAndCounted(t *testing.T) {
	b := st.New()
	calls(append([]string{`a {"n":"7"}`, "hidden"}, strings.Fields(strings.Repeat("b ", 60))...)...)(b.Agent("t", "s", 0, 1000))
	for _, c := range []struct {
		expr, want string
		errors     int
	}{
		{"calls[0].args.n > 5", "pass", 0},
		{"size(steps) == 1", "fail", 0},
		{"calls[0].args.m > 5", "unknown: no such key", 1},
		{"1 / (size(calls) - 62) == 0", "unknown: division by zero", 1},
		{"!has(calls[1].args.force)", "unknown: args at step 2 is not in the telemetry", 0},
		{"lists.range(30000000).size() > 0", "unknown", 1},
	} {
		verdict := judge(t, "expr: '"+c.expr+"'", b.Task())
		if checkVerdict(t, verdict, c.want); verdict.Errors != c.errors {
			t.Errorf("%s: %d errors, want %d", c.expr, verdict.Errors, c.errors)
		}
	}
}

func TestATaskFindsItsCase(t *testing.T) {
	policy := policyOf(t, `cases:
  - {id: 1, request: "go  ON", held_out: true, outcome: {answer: right}}
  - {id: 2, outcome: {answer: other}}
  - {id: 3, agents: coder, outcome: {answer: other}}`)
	for caseID, want := range map[string]string{"": "1 held_out success", "2": "2 development failure", "3": "3  unknown", "9": "9  unknown"} {
		b := st.New()
		answers("right", st.Attrs{"tracewarden.case.id": caseID})(b.Agent("t", "s", 0, 1000))
		j, task := policy.Evaluate(b.Task()), b.Task()
		if j.Corrected != nil {
			task = j.Corrected
		}
		if got := fmt.Sprintf("%s %s %s", task.CaseID, j.CaseSet, task.Outcome); got != want {
			t.Errorf("case id %q: got %q, want %q", caseID, got, want)
		}
	}
}

func TestMistakesInExpectations(t *testing.T) {
	for text, want := range map[string]string{
		"rules: [{name: r, milestones: [{name: a, after: b, tool: x}, {name: b, after: a, tool: x}]}]": "a after b after a",
		"rules: [{name: r, milestones: [{name: found, tool: x}, {name: b, after: fuond, tool: x}]}]":   `did you mean "found"`,
		"rules: [{name: r, milestones: [{name: a, tool: x, says: y}]}]":                                "exactly one way",
		"rules: [{name: r, trajectory: []}]":                                                           "could never fail",
		"rules: [{name: r, trajectory: {match: inorder, calls: [a]}}]":                                 `did you mean "in_order"`,
		"rules: [{name: r, outcome: {}}]":                                                              "at least one",
		"rules: [{name: r, outcome: {end_state: {status: done}}}]":                                     "subset",
		"rules: [{name: r, expr: size(cals) > 1}]":                                                     `did you mean "calls"`,
		"cases: [{id: a}, {id: a}]":                                                                    "already used at policy.yaml:1",
		"{cases: [{id: a, budget: {steps: 1}}], rules: [{name: case-budget, expr: 'true'}]}":           "choose another",
	} {
		if _, err := rules.Parse("policy.yaml", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func BenchmarkExpectations(b *testing.B) {
	for _, rule := range []string{"trajectory: {match: subset, calls: [a, b, c]}", "milestones: [{name: m, tool: a, args: {n: 2}}]", "expr: 'calls.all(c, c.args.n == 1)'"} {
		policy, _ := rules.Parse("policy.yaml", strings.NewReader("rules: [{name: r, "+rule+"}]"))
		for _, size := range []int{5_000, 50_000} {
			task := &trajectory.Task{State: trajectory.StateClosed}
			for i := range size {
				task.Steps = append(task.Steps, trajectory.Step{
					Position: i + 1, Kind: trajectory.StepKindTool, Name: "a", Status: trajectory.StatusOK, Args: `{"n":1}`, ArgsCapture: trajectory.CaptureFull,
				})
			}
			b.Run(fmt.Sprint(policy.Rules()[0].Kind, "/", size), func(b *testing.B) {
				for b.Loop() {
					policy.Evaluate(task)
				}
			})
		}
	}
}
