package trajectory_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func evaluation(name string, score any) st.Attrs {
	key := "gen_ai.evaluation.score.value"
	if _, isLabel := score.(string); isLabel {
		key = "gen_ai.evaluation.score.label"
	}
	return st.Attrs{"gen_ai.evaluation.name": name, key: score}
}

func TestEvaluationsGiveTheOutcome(t *testing.T) {
	const event = "gen_ai.evaluation.result"
	for name, c := range map[string]struct {
		grade func(*st.Builder, st.Span)
		names []string
		want  trajectory.Outcome
	}{
		"a span event": {grade: func(_ *st.Builder, run st.Span) { run.Event(event, 9, evaluation("outcome", "pass")) }, want: "success"},
		"a log record": {grade: func(_ *st.Builder, run st.Span) { run.Log(event, 900, evaluation("Task Success", 0)) }, want: "failure"},
		"a span":       {grade: func(_ *st.Builder, run st.Span) { run.Child(event, 900, 900, evaluation("task_success", 0.9)) }, want: "success"},
		"by the task's id": {want: "success", grade: func(b *st.Builder, _ st.Span) {
			b.Log(event, 900, evaluation("outcome", "correct")).Attributes().PutStr("gen_ai.conversation.id", "s")
		}},
		"the later of two": {want: "failure", grade: func(_ *st.Builder, run st.Span) {
			run.Log(event, 901, evaluation("outcome", "fail"))
			run.Log(event, 900, evaluation("outcome", "pass"))
		}},
		"over the agent's own, whatever the clocks": {want: "failure", grade: func(_ *st.Builder, run st.Span) {
			run.With(st.Attrs{"tracewarden.outcome": "success"}).Log(event, 3, evaluation("outcome", "fail"))
		}},
		"not one of tone":      {grade: func(_ *st.Builder, run st.Span) { run.Log(event, 900, evaluation("politeness", "pass")) }, want: "unknown"},
		"not an unknown scale": {grade: func(_ *st.Builder, run st.Span) { run.Log(event, 900, evaluation("outcome", 2)) }, want: "unknown"},
		"a configured name": {names: []string{"resolved"}, want: "success",
			grade: func(_ *st.Builder, run st.Span) { run.Log(event, 900, evaluation("resolved", "yes")) }},
	} {
		t.Run(name, func(t *testing.T) {
			b := st.New()
			run := b.Agent("t", "s", 0, 10)
			run.Tool(1, 2, "c", "lookup", `{}`, "ok")
			c.grade(b, run)
			tasks := trajectory.Assemble(b.RecordsWith(trajectory.ReaderConfig{OutcomeEvaluations: c.names}))
			if len(tasks) != 1 || tasks[0].Outcome != c.want || tasks[0].Duration.Milliseconds() != 10 || len(tasks[0].Steps) != 1 {
				t.Errorf("got %d tasks, the first %+v; want one, unchanged but for the outcome %s", len(tasks), tasks[0], c.want)
			}
		})
	}
}
