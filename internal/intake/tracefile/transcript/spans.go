package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Transcripts carry no times, so steps get made-up ones that keep their order.
// A step lasts half its slot, so it ends strictly before the next one starts.
const (
	startTime = pcommon.Timestamp(time.Second)
	stepSlot  = pcommon.Timestamp(time.Millisecond)
)

// message and messagePart follow the schema of gen_ai.input.messages.
type message struct {
	Role         string        `json:"role"`
	Parts        []messagePart `json:"parts"`
	FinishReason string        `json:"finish_reason,omitempty"`
}

type messagePart struct {
	Type      string  `json:"type"`
	Content   string  `json:"content,omitempty"`
	ID        string  `json:"id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments any     `json:"arguments,omitempty"`
	Response  *string `json:"response,omitempty"`
}

func (c *conversation) appendTrace(traces ptrace.Traces, rootAttributes pcommon.Map) {
	scope := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty()
	scope.Scope().SetName("tracewarden/transcript")
	spans := scope.Spans()
	root := spans.AppendEmpty()
	root.SetKind(ptrace.SpanKindInternal)
	root.SetName("invoke_agent")
	if agent, ok := rootAttributes.Get("gen_ai.agent.name"); ok {
		root.SetName("invoke_agent " + agent.Str())
	}
	rootAttributes.MoveTo(root.Attributes())

	var unseen []message // what no chat span has had as input yet
	opening := true
	for _, t := range c.turns {
		switch {
		case t.role == "assistant":
			span := spans.AppendEmpty()
			describeChat(span, t, unseen)
			if opening {
				c.describeSetup(span.Attributes())
			}
			unseen, opening = nil, false
		case t.result != nil && !t.result.repeat:
			describeTool(spans.AppendEmpty(), t.result)
		}
		unseen = append(unseen, t.message())
	}
	place(spans)
}

func (c *conversation) describeSetup(attributes pcommon.Map) {
	if len(c.system) > 0 {
		attributes.PutStr("gen_ai.system_instructions", encode([]messagePart{{Type: "text", Content: strings.Join(c.system, "\n")}}))
	}
	putText(attributes, "gen_ai.tool.definitions", c.tools)
}

func describeChat(span ptrace.Span, t turn, input []message) {
	span.SetName("chat")
	span.SetKind(ptrace.SpanKindClient)
	attributes := span.Attributes()
	attributes.PutStr("gen_ai.operation.name", "chat")
	putText(attributes, "gen_ai.request.model", t.model)
	putUsage(attributes, t.usage)
	if len(input) > 0 {
		attributes.PutStr("gen_ai.input.messages", encode(input))
	}
	output := t.message()
	output.FinishReason = t.stop
	attributes.PutStr("gen_ai.output.messages", encode([]message{output}))
}

func describeTool(span ptrace.Span, r *result) {
	span.SetName(strings.TrimSpace("execute_tool " + r.call.name))
	span.SetKind(ptrace.SpanKindInternal)
	attributes := span.Attributes()
	attributes.PutStr("gen_ai.operation.name", "execute_tool")
	putText(attributes, "gen_ai.tool.name", r.call.name)
	attributes.PutStr("gen_ai.tool.call.id", r.call.id)
	putText(attributes, "gen_ai.tool.call.arguments", r.call.arguments)
	attributes.PutStr("gen_ai.tool.call.result", r.output)
	if r.failed {
		span.Status().SetCode(ptrace.StatusCodeError)
	}
}

func (t turn) message() message {
	m := message{Role: t.role, Parts: []messagePart{}}
	if r := t.result; r != nil {
		m.Parts = append(m.Parts, messagePart{Type: "tool_call_response", ID: r.call.id, Response: &r.output})
	}
	for _, p := range t.parts {
		if p.call == nil {
			m.Parts = append(m.Parts, messagePart{Type: "text", Content: p.text})
			continue
		}
		request := messagePart{Type: "tool_call", ID: p.call.id, Name: p.call.name}
		if arguments := p.call.arguments; json.Valid([]byte(arguments)) {
			request.Arguments = json.RawMessage(arguments)
		} else if arguments != "" {
			request.Arguments = arguments
		}
		m.Parts = append(m.Parts, request)
	}
	return m
}

// putUsage reads either provider's counts. Anthropic's input count leaves out
// cached tokens, and the conventions' includes them.
func putUsage(attributes pcommon.Map, usage gjson.Result) {
	u := usage.Map()
	read, written := u["cache_read_input_tokens"], u["cache_creation_input_tokens"]
	put := func(key string, count gjson.Result, extra int64) {
		if count.Type == gjson.Number || count.Int() > 0 {
			attributes.PutInt("gen_ai.usage."+key, count.Int()+extra)
		}
	}
	if prompt := first(u, "prompt_tokens"); prompt.Exists() {
		put("input_tokens", prompt, 0)
	} else {
		put("input_tokens", u["input_tokens"], read.Int()+written.Int())
	}
	put("output_tokens", first(u, "output_tokens", "completion_tokens"), 0)
	cached := cmp.Or(present(read), u["prompt_tokens_details"].Get("cached_tokens").Raw, u["input_tokens_details"].Get("cached_tokens").Raw)
	put("cache_read.input_tokens", gjson.Parse(cached), 0)
	put("cache_creation.input_tokens", written, 0)
}

// place gives the spans, root first, their ids and times. The ids hash what was
// read, not the file's bytes, so its encoding and layout do not change them.
// The task id is part of that, and holds the position where there is no other.
func place(spans ptrace.SpanSlice) {
	hash := sha256.New()
	for _, span := range spans.All() {
		for key, value := range span.Attributes().All() {
			text := value.AsString()
			fmt.Fprintf(hash, "%s %d %s", key, len(text), text)
		}
	}
	sum := hash.Sum(nil)
	root, firstID := spans.At(0), binary.BigEndian.Uint64(sum[16:])>>1
	for i, span := range spans.All() {
		span.SetTraceID(pcommon.TraceID(sum))
		span.SetSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, firstID+uint64(i)+1)))
		span.SetStartTimestamp(startTime + pcommon.Timestamp(i)*stepSlot)
		span.SetEndTimestamp(span.StartTimestamp() + stepSlot/2)
		if i > 0 {
			span.SetParentSpanID(root.SpanID())
		}
	}
	root.SetEndTimestamp(startTime + pcommon.Timestamp(spans.Len())*stepSlot)
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and checked JSON always encode
	return strings.TrimSuffix(text.String(), "\n")
}
