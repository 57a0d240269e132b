package main

import (
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

const hostileText = "a'); DROP TABLE revisions; --\"\\ ? $1 {db} %s\n\t\x00\x1b[2J\u009b\u202e]]><b>&z"

// hostileTask has the text wherever an agent can put any.
func hostileTask(b *spantest.Builder, trace, text string) {
	b.Resource = spantest.Attrs{"service.name": text, "service.namespace": text, "service.version": text, "key" + text: text}
	root := b.Agent(trace, text, 0, 100).With(spantest.Attrs{"gen_ai.agent.name": text})
	root.Tool(10, 20, text, "delete_"+text, `{"k":"`+text+`"}`, text).Failed(text)
	root.Tool(22, 24, "json", "lookup", spantest.JSON(map[string]string{"k": text}), text)
	root.Chat(30, 40, spantest.User(text), spantest.Says(text))
}

func absurdTasks(b *spantest.Builder) (count int) {
	b.Resource = spantest.Attrs{"service.name": "absurd"}
	for i, times := range [][2]uint64{{0, 0}, {1, math.MaxInt64}, {math.MaxUint64, math.MaxUint64}, {math.MaxInt64, 1}, {1 << 63, 0}} {
		root := b.Agent(fmt.Sprint("absurd", i), "", 0, 0)
		model := root.Chat(0, 0).With(spantest.Attrs{
			"gen_ai.usage.input_tokens": []any{int64(math.MaxInt64), -5, 1e300, "many", math.NaN()}[i],
			"gen_ai.usage.cost":         []any{math.NaN(), math.Inf(1), -1.0, math.MaxFloat64, "free"}[i],
		})
		model.CopyTo(root.Chat(0, 0).Span)
		model.SetSpanID(pcommon.SpanID{1})
		for _, span := range []spantest.Span{root, model, root.Tool(0, 0, "c", "delete_record", `{"n":1e999}`, "done")} {
			span.SetStartTimestamp(pcommon.Timestamp(times[0]))
			span.SetEndTimestamp(pcommon.Timestamp(times[1]))
		}
		count++
	}
	return count
}

func hostileTasks() (b *spantest.Builder, count int) {
	b = spantest.New()
	hostileTask(b, "quotes", hostileText)
	hostileTask(b, "invalid", "bad\xff\xc3bytes")
	hostileTask(b, "huge", strings.Repeat("é", 500_000))
	return b, 3 + absurdTasks(b)
}

func TestHostileTextStaysTextInSQLAndLabels(t *testing.T) {
	t.Parallel()
	c := startCollector(t, quick)
	b, count := hostileTasks()
	c.postTraces(b.Traces, protobufType, false)
	c.awaitRows("SELECT count(), uniqExact(namespace, task_id) FROM violations", fmt.Sprintf("%d\t%d", count, count))
	c.awaitRest()
	text := "unhex('" + hex.EncodeToString([]byte(hostileText)) + "')"
	c.awaitRows("SELECT namespace = task_id, agent = task_id, version = task_id, final_answer = task_id FROM tasks WHERE task_id = "+text, "1\t1\t1\t1")

	// Such an id also finds its task's history.
	turn := spantest.New()
	hostileTask(turn, "second", hostileText)
	c.send(turn)
	c.awaitRows("SELECT length(trace_ids) FROM tasks WHERE task_id = "+text, "2")

	m := c.metrics()
	agents := m.by("tasks_total", "agent")
	if agents[hostileText] != 1 || len(agents) != 4 {
		t.Errorf("got %d agents, and %v tasks of the hostile one", len(agents), agents[hostileText])
	}
	for name, family := range m {
		for _, series := range family.GetMetric() {
			if sum := series.GetHistogram().GetSampleSum(); sum < 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("the sum of %s is %v", name, sum)
			}
			for _, label := range series.GetLabel() {
				if value := label.GetValue(); !utf8.ValidString(value) || utf8.RuneCountInString(value) > 128 {
					t.Errorf("%s has the label %.200q", name, value)
				}
			}
		}
	}
	wantHarmless(t, "doctor", succeed(t, append([]string{"doctor"}, c.store...)...))
	c.wantTotals(map[string]float64{"task_errors_total": 0, "store_errors_total": 0})
}

func wantHarmless(t *testing.T, what, output string) {
	t.Helper()
	if at := strings.IndexFunc(output, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }); at >= 0 {
		t.Errorf("%s printed a control character: %q", what, output[max(0, at-60):min(len(output), at+20)])
	}
	if !utf8.ValidString(output) {
		t.Errorf("%s printed invalid UTF-8", what)
	}
}

func TestHostileTextStaysTextInCheck(t *testing.T) {
	t.Parallel()
	b, count := hostileTasks()
	file := writeTemp(t, "hostile.pb", string(must(new(ptrace.ProtoMarshaler).MarshalTraces(b.Traces))))
	outputs := map[string]string{}
	for _, format := range []string{"text", "json", "junit"} {
		stdout, stderr, status := attempt("", "check", "-v", "--rules", capturesPolicy, "--format", format, file)
		if status != exitTaskFailed {
			t.Fatalf("%s: the exit status is %d: %s", format, status, stderr)
		}
		wantHarmless(t, format, stdout)
		outputs[format] = stdout
	}
	for line := range strings.Lines(outputs["text"]) {
		if len(line) > 2000 {
			t.Errorf("a line of text is %d bytes long: %.100s", len(line), line)
		}
	}
	found := false
	for line := range strings.Lines(outputs["json"]) {
		var task checked
		must(0, json.Unmarshal([]byte(line), &task))
		found = found || task.TaskID == hostileText
	}
	if !found {
		t.Error("the JSON does not give the task's id back as it came")
	}
	var report struct {
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal([]byte(outputs["junit"]), &report); err != nil || len(report.Failures) != count {
		t.Errorf("JUnit has %d failures, want %d: %v", len(report.Failures), count, err)
	}
}
