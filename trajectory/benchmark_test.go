package trajectory_test

import (
	"fmt"
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func BenchmarkReadCaptures(b *testing.B) {
	all := st.New()
	for _, name := range st.CaptureNames() {
		st.Capture(name).Traces.ResourceSpans().MoveAndAppendTo(all.Traces.ResourceSpans())
	}
	for b.Loop() {
		all.Tasks()
	}
	b.ReportMetric(float64(b.N*all.Traces.SpanCount())/b.Elapsed().Seconds(), "spans/s")
}

func BenchmarkLongTask(b *testing.B) {
	for _, calls := range []int{2_500, 25_000} {
		built := st.New()
		run := built.Agent("t", "s", 0, 10*calls)
		prompt := []st.Message{refundWish}
		for i := range calls {
			id := fmt.Sprint("c", i)
			ask := st.Asks(id, "lookup", "{}")
			run.Chat(10*i, 10*i+4, append(prompt, ask)...)
			run.Event(st.DecisionEvent, 10*i+4, st.Decision("allow", id, "lookup", ""))
			run.Tool(10*i+5, 10*i+9, "", "lookup", "{}", "ok")
			prompt = []st.Message{ask, st.Result(id, "ok")}
		}
		records := built.Records()
		b.Run(fmt.Sprint(2*calls, " steps"), func(b *testing.B) {
			for b.Loop() {
				trajectory.Assemble(records)
			}
		})
	}
}
