package backtest

import (
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/rules"
)

func TestAnUnchangedJudgeRuleKeepsItsStoredAnswer(t *testing.T) {
	policy, err := rules.Parse("policy.yaml", strings.NewReader("rules: [{name: polite, severity: major, judge: {rubric: Be polite.}}]"))
	if err != nil {
		t.Fatal(err)
	}
	for version, want := range map[string]rules.Result{policy.Rules()[0].Version: rules.ResultFail, "another": rules.ResultPending} {
		past := &store.PastTask{
			Task:    spantest.Capture("strands/clean").Task(),
			Results: map[string]rules.Result{"polite": rules.ResultFail}, Versions: map[string]string{"polite": version},
		}
		if got := withStoredAnswers(policy.Evaluate(past.Task), past).Result; got != want {
			t.Errorf("version %s: got %s, want %s", version, got, want)
		}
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
