package rules

import (
	"testing"

	"github.com/tracewarden/tracewarden/trajectory"
)

func TestRuleThatPanicsHasCrashed(t *testing.T) {
	// It has no check to run.
	policy := Policy{rules: []*rule{{}}}
	if verdict := policy.Evaluate(&trajectory.Task{State: trajectory.StateClosed}).Verdicts[0]; !verdict.Crashed() || verdict.Result != ResultUnknown {
		t.Errorf("got %+v", verdict)
	}
	if (Verdict{Errors: 1, Reason: "no such key: amount"}).Crashed() {
		t.Error("a condition's error passes for a crash")
	}
}
