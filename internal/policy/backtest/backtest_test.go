package backtest

import (
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/rules"
)

func TestAJudgeRuleChangesNoVerdict(t *testing.T) {
	policy, err := rules.Parse("policy.yaml", strings.NewReader("rules: [{name: polite, severity: major, judge: {rubric: Be polite.}}]"))
	if err != nil {
		t.Fatal(err)
	}
	past := &store.PastTask{
		Task:   spantest.Capture("strands/clean").Task(),
		Result: rules.ResultPass, Results: map[string]rules.Result{"polite": rules.ResultPending},
	}
	summary := Summary{Rules: []*Rule{{Name: "polite"}}}
	if change := summary.add(past, new(policy.Evaluate(past.Task))); change.Before != change.After || len(change.Rules) > 0 {
		t.Errorf("got %+v", change)
	}
}

func TestAgentsTextCannotReachTheTerminal(t *testing.T) {
	var out strings.Builder
	printer := NewTextPrinter(&out, 0)
	printer.Change(Change{TaskID: "a\x1b[2J", Rules: []RuleChange{{Rule: "r", Reason: "b\nc"}}})
	if err := printer.Finish(new(Summary)); err != nil || !strings.Contains(out.String(), `a\x1b[2J`) || !strings.Contains(out.String(), `b\nc`) {
		t.Errorf("%v: %q", err, out.String())
	}
}
