package rules_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

// mangle does to a span one of the things that broken instrumentation might.
func mangle(random *rand.Rand, span, other ptrace.Span) {
	switch random.IntN(10) {
	case 0:
		span.SetParentSpanID(other.SpanID())
	case 1:
		span.SetSpanID(other.SpanID())
	case 2:
		span.SetTraceID(other.TraceID())
	case 3:
		span.SetStartTimestamp(other.StartTimestamp())
		span.SetEndTimestamp(other.StartTimestamp())
	case 4:
		span.SetStartTimestamp(pcommon.Timestamp(random.Uint64() >> random.IntN(65)))
	case 5:
		span.Attributes().RemoveIf(func(string, pcommon.Value) bool { return random.IntN(3) == 0 })
	case 6:
		eachText(span, func(_, value string) string { return value[:len(value)-random.IntN(1+len(value)/2)*random.IntN(2)] })
	case 7:
		other.Attributes().CopyTo(span.Attributes())
	case 8:
		span.Status().SetCode(ptrace.StatusCodeError)
	case 9:
		event := span.Events().AppendEmpty()
		event.SetName(st.DecisionEvent)
		event.SetTimestamp(other.EndTimestamp())
		outcome, id := []string{"allow", "deny", "require_approval"}[random.IntN(3)], []string{"", "call_2_1"}[random.IntN(2)]
		_ = event.Attributes().FromRaw(st.Decision(outcome, id, "issue_refund", "ann"))
	}
}

func TestMangledSpansBreakNothing(t *testing.T) {
	policy := policyOf(t, `rules:
- {name: a, forbid: {where: args.amount > 5}}
- {name: b, require_approval: {tool: "*", approval_tool: lookup_order, user_confirms: true, expires_after: 1s}}
- {name: c, scope: turn, agents: [support*], budget: {tokens: 1, duration: 1ms, per_tool: 1}}
- {name: d, scope: turn, claims: {builtin: [checks, actions]}}`)
	names := slices.DeleteFunc(st.CaptureNames(), func(name string) bool { return strings.Contains(name, "loop") })
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		b := st.Capture(names[random.IntN(len(names))])
		var spans []ptrace.Span
		b.RemoveSpans(func(span ptrace.Span) bool { spans = append(spans, span); return false })
		for range 1 + random.IntN(12) {
			mangle(random, spans[random.IntN(len(spans))], spans[random.IntN(len(spans))])
		}
		records := b.Records()
		tasks := trajectory.Assemble(records)
		slices.Reverse(records)
		if diff := cmp.Diff(tasks, trajectory.Assemble(records)); diff != "" {
			t.Fatalf("seed %d: the order of records matters:\n%s", seed, diff)
		}
		for _, task := range tasks {
			for _, v := range policy.Evaluate(task).Verdicts {
				if strings.Contains(v.Reason, "internal error") {
					t.Fatalf("seed %d: rule %s: %s", seed, v.Rule, v.Reason)
				}
			}
		}
	}
}
