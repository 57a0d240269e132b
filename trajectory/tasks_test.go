package trajectory_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func taskKeys(tasks []*trajectory.Task) (keys []string) {
	for _, task := range tasks {
		keys = append(keys, task.Namespace+":"+task.ID)
	}
	return keys
}

func TestTaskIdentity(t *testing.T) {
	b := st.New()
	b.Agent("1", "session", 0, 10).Tool(1, 2, "", "a", "", "").With(st.Attrs{"ticket": "T-1"})
	b.Agent("2", "session", 20, 30).Tool(21, 22, "", "a", "", "").With(st.Attrs{"tracewarden.task.id": "own"})
	anonymous := b.Agent("3", "None", 40, 50).TraceID().String()
	b.Resource = st.Attrs{"service.namespace": "shop", "deployment.environment.name": "prod", "team": "blue"}
	other := b.Agent("4", "session", 60, 70).TraceID().String()

	for name, c := range map[string]struct {
		config trajectory.ReaderConfig
		want   []string
	}{
		"default": {want: []string{":session", ":own", ":" + anonymous, "shop/prod:session"}},
		"configured": {
			trajectory.ReaderConfig{TaskIDAttributes: []string{"ticket"}, IgnoreSessions: true, NamespaceAttributes: []string{"team"}},
			[]string{":T-1", ":own", ":" + anonymous, "blue:" + other},
		},
	} {
		if diff := cmp.Diff(c.want, taskKeys(trajectory.Assemble(b.RecordsWith(c.config)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTracesWithNoAgentAreNotTasks(t *testing.T) {
	b := st.New()
	b.Root("web", "GET /", 0, 10, st.Attrs{"session.id": "s"}).Child("SELECT", 1, 2, nil)
	b.Root("lone", "chat", 0, 10, st.Attrs{"gen_ai.operation.name": "chat"})
	b.Log("app.started", 0, st.Attrs{"session.id": "s"})
	if tasks := b.Tasks(); len(tasks) != 0 {
		t.Errorf("got tasks %v", taskKeys(tasks))
	}
}

func TestLoneModelCallsAreJudgedOnRequest(t *testing.T) {
	tasks := trajectory.Assemble(st.Capture("langgraph-openinference/clean.double-instrumented").RecordsWith(trajectory.ReaderConfig{JudgeLoneModelCalls: true}))
	if len(tasks) != 4 || st.Outline(tasks[3]) != "tool issue_refund ok unobservable, model" {
		t.Errorf("got tasks %v", taskKeys(tasks))
	}
}

func TestWhatTheAgentReports(t *testing.T) {
	b := st.New()
	b.Resource["service.version"] = "1.4"
	b.Agent("1", "s", 0, 10).With(st.Attrs{"tracewarden.case.id": "case-7", "tracewarden.outcome": "failure"})
	b.Resource["service.version"] = "1.5"
	b.Agent("2", "s", 20, 30).With(st.Attrs{"tracewarden.outcome": "success", "tracewarden.end_state": `{"paid":true}`, "tracewarden.task.end": true})
	task := b.Task()
	got := []string{task.Version, task.CaseID, string(task.Outcome), task.EndState, string(task.CloseReason)}
	if diff := cmp.Diff([]string{"1.4", "case-7", "success", `{"paid":true}`, "end_marker"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTurns(t *testing.T) {
	hello, hi, more := st.User("Hello"), st.Says("Hi"), st.User("More")
	for name, c := range map[string]struct {
		build func(*st.Builder)
		want  []string
	}{
		"a trace each": {func(b *st.Builder) {
			b.Agent("1", "s", 0, 10).Chat(1, 9, hello, hi)
			b.Agent("2", "s", 20, 30).Chat(21, 29, hello, hi, more, hi)
			b.Agent("3", "s", 40, 50).Chat(41, 49, hello, hi, more, hi, more, hi)
		}, []string{"Hello", "More", "More"}},
		"in one trace": {func(b *st.Builder) {
			run := b.Agent("1", "s", 0, 100)
			run.Chat(1, 9, hello, hi)
			run.Chat(21, 29, hello, hi, more, hi)
		}, []string{"Hello", "More"}},
		"with no content": {func(b *st.Builder) {
			b.Agent("1", "s", 0, 10).Chat(1, 9)
			b.Agent("2", "s", 20, 30).Chat(21, 29)
		}, []string{"", ""}},
		"a sub-agent's brief is not a user's request": {func(b *st.Builder) {
			run := b.Agent("1", "s", 0, 100)
			run.Chat(1, 9, hello, st.Asks("c1", "research", "{}"))
			run.Tool(10, 50, "c1", "research", "{}", "ok").Chat(11, 49, st.User("Research this"), st.Says("Found it"))
			run.Chat(60, 70, hello, st.Asks("c1", "research", "{}"), st.Result("c1", "ok"), hi)
		}, []string{"Hello"}},
		"a sub-agent in a trace of its own": {func(b *st.Builder) {
			run := b.Agent("1", "s", 0, 100)
			run.Chat(1, 9, hello, st.Asks("c1", "research", "{}"))
			run.Tool(10, 50, "c1", "research", "{}", "ok")
			b.Agent("2", "s", 11, 49).Chat(12, 48, st.User("Research this"), hi)
		}, []string{"Hello"}},
		"a tool run by the client carries the turn on": {func(b *st.Builder) {
			b.Agent("1", "s", 0, 10).Chat(1, 9, hello, askRefund)
			b.Agent("2", "s", 20, 30).Chat(21, 29, hello, askRefund, st.Result("c1", "ok"), hi)
		}, []string{"Hello"}},
	} {
		b := st.New()
		c.build(b)
		var got []string
		for _, turn := range b.Task().Turns {
			got = append(got, turn.Request)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestDurationLeavesOutWaitsBetweenRuns(t *testing.T) {
	b := st.New()
	b.Agent("1", "s", 0, 2000).Chat(1, 9, st.User("a"), st.Says("b"))
	b.Agent("2", "s", 60_000, 63_000).Chat(60_001, 60_009, st.User("c"), st.Says("d"))
	task := b.Task()
	got := []time.Duration{task.End.Sub(task.Start), task.Duration, task.Turns[0].Duration, task.Turns[1].Duration}
	if diff := cmp.Diff([]time.Duration{63 * time.Second, 5 * time.Second, 2 * time.Second, 3 * time.Second}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStepsKnowTheirAgent(t *testing.T) {
	b := st.New()
	run := b.Agent("1", "s", 0, 100)
	helper := run.Tool(10, 50, "c1", "ask_billing", "{}", "ok").
		Child("invoke_agent billing", 11, 49, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "billing"})
	helper.Tool(12, 20, "c2", "refund", "{}", "ok")
	helper.Chat(21, 30, st.User("Refund it"), st.Says("Inner answer"))
	run.Chat(60, 70, st.User("Hello"), st.Says("Outer answer"))
	task := b.Task()
	var got []string
	for _, step := range task.Steps {
		got = append(got, step.Agent+"/"+string(step.Kind))
	}
	if diff := cmp.Diff([]string{"support/tool", "billing/agent", "billing/tool", "billing/model", "support/model"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if task.Agent != "support" || task.FinalAnswer != "Outer answer" {
		t.Errorf("agent %q, answer %q", task.Agent, task.FinalAnswer)
	}
}

func TestSubAgentsThatInstrumentationsMisplaceOrMisname(t *testing.T) {
	agent := func(name string) st.Attrs {
		return st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
	}
	outlineCases{
		"beside the call that started it": {func(b *st.Builder) {
			workflow := b.Root("t", "workflow", 0, 100, agent(""))
			workflow.Child("run", 1, 99, agent("lead")).Tool(10, 50, "", "ask_billing", "{}", "ok")
			workflow.Child("run", 11, 49, agent("billing")).Chat(12, 20)
		}, "tool ask_billing ok, agent billing ok, model"},
		"named after the tool": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(10, 50, "", "Agent", `{"subagent_type":"reviewer"}`, "ok").Child("run", 11, 49, agent("Agent"))
		}, "tool Agent ok, agent reviewer ok"},
	}.run(t)
}

func TestGaps(t *testing.T) {
	for name, c := range map[string]struct {
		build func(*st.Builder)
		want  []trajectory.GapKind
	}{
		"none":             {func(b *st.Builder) { b.Agent("1", "s", 0, 10).Tool(1, 2, "", "a", "{}", "ok") }, nil},
		"the root is lost": {func(b *st.Builder) { b.Unsent("1").Tool(1, 2, "", "a", "{}", "ok") }, []trajectory.GapKind{trajectory.GapUnfinishedTrace}},
		"the root is in a process that exports elsewhere": {func(b *st.Builder) {
			server := b.Unsent("1").Child("POST /chat", 0, 10, nil)
			server.SetKind(ptrace.SpanKindServer)
			server.Chat(1, 2)
		}, nil},
		"a span in the middle is lost": {func(b *st.Builder) {
			b.Agent("1", "s", 0, 10).Tool(1, 2, "", "a", "{}", "ok").SetParentSpanID(pcommon.SpanID{9})
		}, []trajectory.GapKind{trajectory.GapBrokenTree}},
		"tools are not instrumented": {func(b *st.Builder) {
			b.Agent("1", "s", 0, 10).Chat(1, 2).With(st.Attrs{"gen_ai.response.finish_reasons": []any{"tool_calls"}})
		}, []trajectory.GapKind{trajectory.GapUnrecordedCalls}},
		"one of the tools is not": {func(b *st.Builder) {
			run := b.Agent("1", "s", 0, 10)
			run.Chat(1, 2).With(st.Attrs{"gen_ai.response.finish_reasons": []any{"tool_calls"}})
			run.Chat(3, 4)
			run.Tool(5, 6, "", "a", "", "")
		}, []trajectory.GapKind{trajectory.GapUnrecordedCalls}},
		"sampled":                    {func(b *st.Builder) { b.Agent("1", "s", 0, 10).TraceState().FromRaw("ot=th:c") }, []trajectory.GapKind{trajectory.GapSampled}},
		"a threshold that keeps all": {func(b *st.Builder) { b.Agent("1", "s", 0, 10).TraceState().FromRaw("ot=th:0") }, nil},
	} {
		b := st.New()
		c.build(b)
		var got []trajectory.GapKind
		for _, gap := range b.Task().Gaps {
			got = append(got, gap.Kind)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestBrokenSpansHarmNothing(t *testing.T) {
	b := st.New()
	run := b.Agent("1", "s", 0, 100)
	first, second := run.Tool(1, 2, "", "cycle-a", `{"n":1}`, ""), run.Tool(3, 4, "", "cycle-b", `{"n":2}`, "")
	first.SetParentSpanID(second.SpanID())
	second.SetParentSpanID(first.SpanID())
	run.Tool(5, 6, "", "no-id", "", "").SetSpanID(pcommon.SpanID{})
	run.Tool(7, 8, "", "bad-\xff-text", "", "")
	run.Tool(9, 10, "", "deep", strings.Repeat("[", 1<<20), strings.Repeat(`{"result":`, 1<<16))
	run.Tool(11, 12, "", "far-future", "", "").SetEndTimestamp(1<<64 - 1)
	run.Chat(13, 14).With(st.Attrs{"gen_ai.input.messages": strings.Repeat("[", 1<<20), "gen_ai.usage.input_tokens": -5})

	task := b.Task()
	if diff := cmp.Diff([]string{"cycle-a", "cycle-b", "no-id", "bad-\uFFFD-text", "deep", "far-future"}, task.Tools()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if totals := task.Totals(); totals.InputTokens != nil || task.End.Before(task.Start) {
		t.Errorf("input tokens %v, from %v to %v", totals.InputTokens, task.Start, task.End)
	}
}

func TestRecordsRoundTrip(t *testing.T) {
	records := st.Capture("vercel-ai-7/approved").Records()
	parsed := make([]trajectory.Record, len(records))
	for i, record := range records {
		var err error
		if parsed[i], err = trajectory.ParseRecord(record.Bytes()); err != nil || parsed[i].Digest() != record.Digest() {
			t.Fatalf("record %d: digest %d, error %v", i, parsed[i].Digest(), err)
		}
	}
	if diff := cmp.Diff(trajectory.Assemble(records), trajectory.Assemble(parsed)); diff != "" {
		t.Errorf("(-read +parsed):\n%s", diff)
	}
	for data, want := range map[string]string{"": "empty", "\x02\xa0": "format 2", "\x01\xff": "decode"} {
		if _, err := trajectory.ParseRecord([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseRecord(%q) = %v, want an error with %q", data, err, want)
		}
	}
}

func TestHistoryIsNotStored(t *testing.T) {
	history := []st.Message{st.User("first")}
	for range 200 {
		history = append(history, st.Says(strings.Repeat("old answer ", 100)), st.User("next"))
	}
	b := st.New()
	b.Unsent("1").Chat(1, 2, append(history, st.Says("new answer"))...)
	if size := len(b.Records()[0].Bytes()); size > 500 {
		t.Errorf("a prompt of 220 KB left a record of %d bytes", size)
	}
}
