package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

// only is the spans of a capture that keep picks.
func only(capture string, keep func(ptrace.Span) bool) *spantest.Builder {
	b := spantest.Capture(capture)
	b.RemoveSpans(func(span ptrace.Span) bool { return !keep(span) })
	return b
}

// reportEarly shows that a forbidden call is counted while its task is open.
// The assembler's own tests hold the time to its bound.
func (c *collector) reportEarly(trace string) {
	c.t.Helper()
	deletions := func() float64 { return c.metrics().by("violations_total", "rule")["no-deletes"] }
	want, began := deletions()+1, time.Now()
	c.send(liveDeletion(trace))
	eventually(c.t, func() string { return cmp.Diff(want, deletions()) })
	c.t.Logf("the violation was on /metrics after %s", time.Since(began).Round(10*time.Millisecond))
	if at := c.metrics().by("last_violation_timestamp_seconds", "rule")["no-deletes"]; at < float64(began.Unix()) {
		c.t.Errorf("the last violation is at %v, before the call was sent", at)
	}
}

func TestForbiddenCallShowsBeforeItsRoot(t *testing.T) {
	t.Parallel()
	c := startCollector(t, "")
	c.reportEarly("live")
	c.awaitRows("SELECT state, verdict FROM tasks", "open\tfail")
	c.wantTotals(map[string]float64{"tasks_total": 0, "open_tasks": 1})
}

func TestResendCountsNothingAgain(t *testing.T) {
	t.Parallel()
	c := startCollector(t, quick)
	const rows = "SELECT (SELECT count() FROM tasks), (SELECT count() FROM steps), (SELECT count() FROM violations), (SELECT count() FROM records)"
	for range 2 {
		c.send(deletion("task"))
		c.awaitRest()
		c.wantTotals(map[string]float64{"tasks_total": 1, "verdicts_total": 4, "violations_total": 1, "tool_calls_total": 1})
	}
	c.stop(syscall.SIGINT)
	c.start().send(deletion("task"))
	c.awaitRest()
	c.awaitRows(rows, "1\t1\t1\t2")
	c.wantTotals(map[string]float64{"tasks_total": 0, "verdicts_total": 0, "violations_total": 0, "tool_calls_total": 0})
	eventually(t, func() string {
		if c.total("last_violation_timestamp_seconds") == 0 {
			return "the last violation's time did not survive the restart"
		}
		return ""
	})
}

func TestLateTelemetryRevisesATask(t *testing.T) {
	t.Parallel()
	c := startCollector(t, quick)
	const task = "SELECT verdict, turns, tools FROM tasks"
	refund := func(turn int) *spantest.Builder {
		b, at := spantest.New(), 1000*turn
		root := b.Agent(fmt.Sprint(turn), "chat", at, at+100)
		root.Tool(at+50, at+60, fmt.Sprint("call", turn), "issue_refund", `{"amount":900}`, "done")
		root.Chat(at+70, at+80, spantest.User(fmt.Sprint("Request ", turn)), spantest.Says("Here you are."))
		return b
	}
	c.send(refund(1))
	c.awaitRows(task, "fail\t1\t['issue_refund']")
	c.awaitRows("SELECT rule FROM violations", "big-refunds-need-approval")

	decision := spantest.New()
	decision.Unsent("1").Log(spantest.DecisionEvent, 1040, spantest.Decision("allow", "call1", "issue_refund", "ann"))
	c.send(decision)
	c.awaitRows(task, "pass\t1\t['issue_refund']")
	c.awaitRows("SELECT rule FROM violations")
	c.awaitRows("SELECT approval, approver FROM steps WHERE kind = 'tool'", "explicit\tann")

	late := spantest.New()
	late.Unsent("1").Tool(1010, 1020, "early", "lookup_order", `{}`, "found")
	c.send(late)
	c.awaitRows(task, "pass\t1\t['lookup_order','issue_refund']")

	c.send(refund(2))
	c.awaitRows(task, "fail\t2\t['lookup_order','issue_refund','issue_refund']")
	c.awaitRows("SELECT count() FROM violations", "1")
	// The second violation is news, though the first was withdrawn.
	c.wantTotals(map[string]float64{"tasks_total": 1, "violations_total": 2, "tool_calls_total": 3})
}

func TestProvisionalTaskIsRetired(t *testing.T) {
	t.Parallel()
	const capture = "strands/forbidden"
	whole := spantest.Capture(capture).Task()
	isRoot := func(span ptrace.Span) bool { return span.ParentSpanID().IsEmpty() }
	c := startCollector(t, quick)
	c.send(only(capture, func(span ptrace.Span) bool { return !isRoot(span) }))
	c.awaitRows("SELECT task_id FROM violations", whole.TraceIDs[0])

	c.send(only(capture, isRoot))
	c.awaitRows("SELECT task_id, state FROM tasks", whole.ID+"\tclosed")
	c.awaitRows("SELECT task_id FROM violations", whole.ID)
	c.awaitRows("SELECT task_id, replaced_by FROM retired_tasks", whole.TraceIDs[0]+"\t"+whole.ID)
	c.wantTotals(map[string]float64{"tasks_total": 1, "violations_total": 1})
}

func TestTaskLeftOpenIsClosedByTheNextProcess(t *testing.T) {
	t.Parallel()
	c := startCollector(t, "")
	c.send(liveDeletion("live"))
	c.stop(syscall.SIGTERM)
	c.awaitRows("SELECT state FROM tasks", "open")
	c.args = append(c.args, "--config", writeTemp(t, "idle.yaml", "connectors: {trajectory: {grace_period: 0s, idle_timeout: 1ms}}"))
	c.start().awaitRows("SELECT state, close_reason, verdict FROM tasks", "closed\tidle\tfail")
	c.wantTotals(map[string]float64{"tasks_total": 1, "violations_total": 0})
}
