package trajectory_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func tokensOf(input, output any) st.Attrs {
	return st.Attrs{"gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output}
}

func usageInBrief(task *trajectory.Task) string {
	totals := task.Totals()
	brief := fmt.Sprintf("%d calls", totals.ModelCalls)
	if totals.InputTokens != nil {
		brief += fmt.Sprintf(", %d in", *totals.InputTokens)
	}
	if totals.TokensIncomplete {
		brief += ", incomplete"
	}
	return brief
}

func TestTokensCountOnce(t *testing.T) {
	for name, c := range map[string]struct {
		build func(*st.Builder, st.Span)
		want  string
	}{
		"the root repeats its children's": {func(_ *st.Builder, run st.Span) {
			run.With(tokensOf(29899, 0))
			for i, input := range []int{3031, 4421, 10709, 11738} {
				run.Chat(10*i+1, 10*i+9).With(tokensOf(input, 0))
			}
		}, "4 calls, 29899 in"},
		"only the root has any": {func(_ *st.Builder, run st.Span) { run.With(tokensOf(132, 850)) }, "0 calls, 132 in"},
		"the model calls have none": {func(_ *st.Builder, run st.Span) {
			run.With(tokensOf(132, 850)).Child("chat", 1, 9, st.Attrs{"gen_ai.operation.name": "chat"})
		}, "1 calls, 132 in"},
		"one instrumentation inside another": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 9).With(tokensOf(580, 0)).Child("POST", 2, 8, nil).Chat(3, 7).With(tokensOf(580, 0))
		}, "1 calls, 580 in"},
		"two side by side, with a response id": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 19).With(tokensOf(580, 0)).With(st.Attrs{"gen_ai.response.id": "r1"})
			run.Chat(2, 18).With(tokensOf(580, 0)).With(st.Attrs{"gen_ai.response.id": "r1"})
		}, "1 calls, 580 in"},
		"two side by side, with none": {func(b *st.Builder, run st.Span) {
			run.Chat(1, 19).With(tokensOf(580, 0))
			b.Scope = "other"
			run.Chat(2, 18).With(tokensOf(580, 0))
		}, "1 calls, 580 in"},
		"equal parallel calls are two": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 19)
			run.Chat(1, 19)
		}, "2 calls, 200 in"},
		"a wrapper around two attempts": {func(_ *st.Builder, run st.Span) {
			wrapper := run.Chat(1, 30).With(tokensOf(200, 40))
			wrapper.Chat(2, 10)
			wrapper.Chat(11, 20)
		}, "2 calls, 200 in"},
		"input already includes the cache": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 9).With(tokensOf(130213, 1)).
				With(st.Attrs{"gen_ai.usage.cache_read.input_tokens": 128955, "gen_ai.usage.cache_creation.input_tokens": 1253})
		}, "1 calls, 130213 in"},
		"input leaves the cache out": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 9).With(tokensOf(5, 1)).With(st.Attrs{"gen_ai.usage.cache_read_input_tokens": 1000})
		}, "1 calls, 1005 in"},
		"counts as text and as doubles": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 9).With(tokensOf("25", "1"))
			run.Chat(11, 19).With(tokensOf(25.0, 1.0))
		}, "2 calls, 50 in"},
		"one call lost its counts to the attribute limit": {func(_ *st.Builder, run st.Span) {
			run.Chat(1, 9)
			run.Child("chat", 11, 19, st.Attrs{"gen_ai.operation.name": "chat"}).SetDroppedAttributesCount(40)
		}, "2 calls, 100 in, incomplete"},
	} {
		b := st.New()
		c.build(b, b.Agent("t", "s", 0, 100))
		if got := usageInBrief(b.Task()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestJSONIntegersAsStringsOrNumbers(t *testing.T) {
	for _, literal := range []string{`"25"`, `25`} {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(fmt.Appendf(nil, `{"resourceSpans":[{"scopeSpans":[{"spans":[{
			"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"0102030405060708","attributes":[
			{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}},{"key":"session.id","value":{"stringValue":"s"}},
			{"key":"gen_ai.usage.input_tokens","value":{"intValue":%s}},{"key":"gen_ai.usage.output_tokens","value":{"intValue":1}}]}]}]}]}`, literal))
		if err != nil {
			t.Fatal(err)
		}
		b := st.New()
		b.Traces = traces
		if got := usageInBrief(b.Task()); got != "1 calls, 25 in" {
			t.Errorf("%s: got %q", literal, got)
		}
	}
}

func TestCutMessagesKeepWhatParses(t *testing.T) {
	b := st.New()
	run := b.Agent("t", "s", 0, 100)
	reply := st.JSON([]st.Message{askRefund, st.Says(strings.Repeat("Long story. ", 200))})
	run.Chat(1, 9).With(st.Attrs{"gen_ai.input.messages": st.JSON([]st.Message{refundWish}), "gen_ai.output.messages": reply[:1028]})
	run.Tool(10, 20, "c2", "note", `{"text":"`+strings.Repeat("x", 1019), "ok")
	task := b.Task()
	if got := st.Outline(task); got != "model, tool refund requested, tool note ok" {
		t.Fatalf("steps: %s", got)
	}
	if task.Steps[0].OutputCapture != trajectory.CaptureTruncated || task.Steps[1].Args != `{"order":"A-1","amount":900}` ||
		task.Steps[2].ArgsCapture != trajectory.CaptureTruncated || !task.HasGap(trajectory.GapTruncatedContent) {
		t.Errorf("got %+v, gaps %v", task.Steps, task.Gaps)
	}
}

func TestOutputAndSessionLostToTheAttributeLimit(t *testing.T) {
	b := st.New()
	b.Root("t", "request", 0, 100, nil).Child("llm", 1, 9, st.Attrs{
		"openinference.span.kind": "LLM", "llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Hello",
	}).SetDroppedAttributesCount(12)
	task := b.Task()
	if task.ID != task.TraceIDs[0] || !task.HasGap(trajectory.GapDroppedAttributes) ||
		task.Steps[0].OutputCapture != trajectory.CaptureMissing || usageInBrief(task) != "1 calls, incomplete" {
		t.Errorf("id %s, gaps %v, steps %+v", task.ID, task.Gaps, task.Steps)
	}
}

func TestCost(t *testing.T) {
	config := trajectory.ReaderConfig{Prices: map[string]trajectory.Price{"test-*": {Input: new(1000.0), Output: new(5000.0), CacheRead: new(100.0)}}}
	for name, c := range map[string]struct {
		second st.Attrs
		want   string
	}{
		"from the table":    {nil, "0.400"},
		"with cache prices": {st.Attrs{"gen_ai.usage.cache_read.input_tokens": 50}, "0.355"},
		"as reported":       {st.Attrs{"gen_ai.usage.cost": 1.0}, "1.200"},
		"reported as free":  {st.Attrs{"gen_ai.usage.cost": 0.0}, "0.200"},
		"an unknown price":  {st.Attrs{"gen_ai.request.model": "home-made"}, "null"},
	} {
		b := st.New()
		run := b.Agent("t", "s", 0, 100)
		run.Chat(1, 9)
		run.Chat(11, 19).With(c.second)
		totals, got := trajectory.Assemble(b.RecordsWith(config))[0].Totals(), "null"
		if cost := totals.Cost(); cost != nil {
			got = fmt.Sprintf("%.3f", *cost)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestASpanIsPricedByItsOwnStart(t *testing.T) {
	midnight := int(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Sub(st.Epoch).Milliseconds())
	b := st.New()
	run := b.Agent("t", "s", midnight-10, midnight+100)
	model := st.Attrs{"gen_ai.request.model": "gemini-3.7-flash"}
	run.Chat(midnight-1, midnight+9).With(model)
	run.Chat(midnight+11, midnight+19).With(model)
	// 100 tokens in and 20 out cost 150 millionths before the change, and 300 after.
	totals := b.Task().Totals()
	if cost := totals.Cost(); cost == nil || fmt.Sprintf("%.6f", *cost) != "0.000450" {
		t.Errorf("got steps %+v", b.Task().Steps)
	}
}
