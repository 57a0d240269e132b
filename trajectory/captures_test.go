package trajectory_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func TestATaskIsAFunctionOfTheSetOfItsRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range st.CaptureNames() {
		records := st.Capture(name).Records()
		want := trajectory.Assemble(records)
		if len(want) != 1 || len(want[0].Turns) != 1 {
			t.Fatalf("%s: want one task of one turn, got %v", name, taskKeys(want))
		}
		for range 3 {
			mixed := slices.Concat(records, records[:random.IntN(len(records))])
			random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
			if diff := cmp.Diff(want, trajectory.Assemble(mixed)); diff != "" {
				t.Fatalf("%s (-in order +shuffled):\n%s", name, diff)
			}
		}
	}
}

// A budget fails as soon as it is passed, so part of a task must never count for more than all of it.
func TestMissingSpansAddNoCalls(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range st.CaptureNames() {
		if strings.HasSuffix(name, "denied.in-tool") {
			continue // without its pause, nothing says that the tool did nothing
		}
		records := st.Capture(name).Records()
		whole := trajectory.Assemble(records)[0].Totals()
		for range 30 {
			keep := random.Float64()
			part := slices.DeleteFunc(slices.Clone(records), func(trajectory.Record) bool { return random.Float64() > keep })
			for _, task := range trajectory.Assemble(part) {
				if got := task.Totals(); got.ToolCalls > whole.ToolCalls || got.ModelCalls > whole.ModelCalls {
					t.Fatalf("%s: a part has steps %s", name, st.Outline(task))
				}
			}
		}
	}
}

func TestEachFrameworksApproval(t *testing.T) {
	for name, want := range map[string]struct{ paused, resumed string }{
		"google-adk/approved":                      {"waiting", "ok implied"},
		"google-adk/denied":                        {"waiting", "denied"},
		"langgraph-openinference/approved":         {"waiting", "ok explicit"},
		"langgraph-openinference/approved.in-tool": {"waiting", "ok explicit"},
		"langgraph-openinference/denied":           {"waiting", "denied"},
		"langgraph-openinference/denied.in-tool":   {"waiting", "denied"},
		"openai-agents-openinference/approved":     {"requested", "ok unobservable"},
		"openai-agents-openinference/denied":       {"requested", "denied"},
		"strands/approved":                         {"waiting", "ok implied"},
		"strands/denied":                           {"waiting", "denied"},
		"vercel-ai-6/approved":                     {"requested", "ok explicit"},
		"vercel-ai-6/denied":                       {"requested", "denied"},
		"vercel-ai-7/approved":                     {"waiting", "ok explicit"},
		"vercel-ai-7/denied":                       {"waiting", "denied"},
	} {
		const opening = "model, tool lookup_order ok, model, tool issue_refund "
		records := st.Capture(name).Records()
		if got := st.Outline(trajectory.Assemble(records)[0]); got != opening+want.resumed+", model" {
			t.Errorf("%s: %s", name, got)
		}
		first := records[0].TraceID()
		paused := trajectory.Assemble(slices.DeleteFunc(records, func(r trajectory.Record) bool { return r.TraceID() != first }))[0]
		if got := st.Outline(paused); got != opening+want.paused || (paused.State == trajectory.StateWaiting) != (want.paused == "waiting") {
			t.Errorf("%s, first trace: %s, state %s", name, got, paused.State)
		}
	}
}

func TestTheAttributeLimitIsShown(t *testing.T) {
	task := st.Capture("openai-agents-openinference/long-loop").Task()
	if !task.HasGap(trajectory.GapDroppedAttributes) || !task.Totals().TokensIncomplete {
		t.Errorf("gaps %v, totals %+v", task.Gaps, task.Totals())
	}
	if advice := task.Advice(trajectory.NeedContent); !strings.Contains(advice, "ATTRIBUTE_COUNT_LIMIT") {
		t.Errorf("advice: %s", advice)
	}
}
