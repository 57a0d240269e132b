package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// everyShortcut has each kind that takes a shortcut, with each key that narrows a rule.
func everyShortcut(t *testing.T) *rules.Policy {
	t.Helper()
	text, count := "rules:\n", 0
	for _, kind := range []string{
		"forbid: {tool: issue_*}", "forbid: {tool: DELETE_*, attempts: fail, where: args.n > 1}", "require_approval: {tool: issue_refund, user_confirms: true}",
		"require_approval: {tool: delete_*, approval_tool: lookup_order}", "budget: {per_tool: {lookup_*: 1, run_tests: 0}}", "budget: {tool: issue_refund, per_tool: 0}",
		"budget: {where: args.n > 1, per_tool: {run_tests: 0}}", "order: {tool: issue_refund, preceded_by: run_tests, followed_by: run_tests, never_after: lookup_order}",
		"schema: {}", "schema: {tool: issue_refund, unoffered: fail}", "schema: {tool: issue_refund, args: {required: [n]}}", "grounded: {}", "grounded: {tool: delete_*}",
		"recovery: {}", "recovery: {tool: issue_refund, accept: retried}", "require: run_tests", "claims: {builtin: [checks, actions]}",
	} {
		for _, narrowed := range []string{"", "scope: turn, ", "agents: [helper], scope: turn, ", "when: task.turns > 1, "} {
			count++
			text += fmt.Sprintf("- {name: r%d, %s%s}\n", count, narrowed, kind)
		}
	}
	return policyOf(t, text)
}

// randomTask is a part of a capture, mangled, with some calls under a wrapper's name or a sub-agent's. It may be nil.
func randomTask(random *rand.Rand, captures []string) *trajectory.Task {
	b, keep := st.Capture(captures[random.IntN(len(captures))]), 0.5+random.Float64()
	var spans []ptrace.Span
	b.RemoveSpans(func(ptrace.Span) bool { return random.Float64() > keep })
	b.RemoveSpans(func(span ptrace.Span) bool { spans = append(spans, span); return false })
	for range min(len(spans), random.IntN(4)) {
		mangle(random, spans[random.IntN(len(spans))], spans[random.IntN(len(spans))])
	}
	tasks := b.Tasks()
	if len(tasks) != 1 {
		return nil
	}
	task := tasks[0]
	if random.IntN(2) == 0 {
		task = openTask(b)
	}
	for i := range task.Steps {
		switch step := &task.Steps[i]; random.IntN(6) {
		case 0:
			step.Name, step.OtherNames = "wrapper", []string{step.Name}
		case 1:
			step.Agent = "helper"
		}
	}
	return task
}

func TestShortcutsChangeNoVerdict(t *testing.T) {
	policy := everyShortcut(t)
	plain, seen := policy.WithoutShortcuts(), map[rules.Result]bool{}
	captures := slices.DeleteFunc(st.CaptureNames(), func(name string) bool { return strings.Contains(name, "long-loop") })
	for seed := range uint64(400) {
		task := randomTask(rand.New(rand.NewPCG(seed, 1)), captures)
		if task == nil {
			continue
		}
		got, want := policy.Evaluate(task), plain.Evaluate(task)
		for i, v := range want.Verdicts {
			// A rule that has not run cannot say what it is waiting for.
			if seen[v.Result] = true; v.Result == rules.ResultPending && task.State == trajectory.StateOpen {
				got.Verdicts[i].Reason = v.Reason
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d, %s (-run +shortcut):\n%s", seed, st.Outline(task), diff)
		}
	}
	if len(seen) != 5 {
		t.Errorf("the only results were %v", seen)
	}
}
