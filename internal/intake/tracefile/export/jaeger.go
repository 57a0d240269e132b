package export

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// IsJaeger reports whether an object's fields are those of Jaeger's query API,
// or of one trace in its answer.
func IsJaeger(fields map[string]gjson.Result) bool {
	return fields["data"].Get("0.traceID").Exists() || fields["spans"].Get("0.operationName").Exists()
}

// Jaeger adds the spans of a Jaeger export. A bad span costs only itself.
func Jaeger(doc gjson.Result, traces ptrace.Traces) error {
	var firstErr error
	skipped := 0
	list := doc.Get("data").Array()
	if len(list) == 0 {
		list = []gjson.Result{doc}
	}
	for _, trace := range list {
		groups := jaegerGroups{traces: traces, processes: trace.Get("processes").Map(), spans: map[jaegerGroup]ptrace.SpanSlice{}}
		for _, source := range trace.Get("spans").Array() {
			if err := groups.add(source.Map()); err != nil {
				firstErr = cmp.Or(firstErr, fmt.Errorf("span %.48q: %w", source.Get("operationName").Str, err))
				skipped++
			}
		}
	}
	if firstErr != nil {
		return fmt.Errorf("%w (spans skipped: %d)", firstErr, skipped)
	}
	return nil
}

// jaegerGroups gathers one trace's spans by process and scope.
type jaegerGroups struct {
	traces    ptrace.Traces
	processes map[string]gjson.Result
	spans     map[jaegerGroup]ptrace.SpanSlice
}

type jaegerGroup struct{ processID, inlineProcess, scope, version string }

func (g jaegerGroups) add(source map[string]gjson.Result) error {
	var r fieldReader
	span := ptrace.NewSpan()
	span.SetName(source["operationName"].Str)
	span.SetTraceID(r.traceID(source["traceID"]))
	span.SetSpanID(r.spanID(source["spanID"]))
	span.SetStartTimestamp(r.time(source["startTime"]))
	span.SetEndTimestamp(span.StartTimestamp() + r.time(source["duration"]))
	setJaegerParent(&r, span, source)
	for _, log := range source["logs"].Array() {
		event := span.Events().AppendEmpty()
		event.SetTimestamp(r.time(log.Get("timestamp")))
		putTags(event.Attributes(), log.Get("fields"))
		event.SetName(take(event.Attributes(), "event"))
	}
	if r.err != nil {
		return r.err
	}

	// Jaeger keeps as tags what OTLP has fields for.
	tags := span.Attributes()
	putTags(tags, source["tags"])
	span.SetKind(spanKind(take(tags, "span.kind")))
	span.Status().SetCode(statusCode(take(tags, "otel.status_code")))
	span.Status().SetMessage(take(tags, "otel.status_description"))
	if failed, ok := tags.Get("error"); ok && failed.AsString() == "true" {
		span.Status().SetCode(ptrace.StatusCodeError)
		tags.Remove("error")
	}
	span.SetDroppedAttributesCount(uint32(gjson.Parse(take(tags, "otel.dropped_attributes_count")).Uint()))
	group := jaegerGroup{
		processID: source["processID"].Str, inlineProcess: source["process"].Raw,
		scope:   cmp.Or(take(tags, "otel.scope.name"), take(tags, "otel.library.name")),
		version: cmp.Or(take(tags, "otel.scope.version"), take(tags, "otel.library.version")),
	}
	span.MoveTo(g.spansOf(group).AppendEmpty())
	return nil
}

// setJaegerParent takes the first CHILD_OF in the span's own trace as its
// parent. Other references are links.
func setJaegerParent(r *fieldReader, span ptrace.Span, source map[string]gjson.Result) {
	span.SetParentSpanID(r.spanID(source["parentSpanID"]))
	for _, reference := range source["references"].Array() {
		traceID, spanID := r.traceID(reference.Get("traceID")), r.spanID(reference.Get("spanID"))
		free := span.ParentSpanID().IsEmpty() || span.ParentSpanID() == spanID
		if free && traceID == span.TraceID() && reference.Get("refType").Str != "FOLLOWS_FROM" {
			span.SetParentSpanID(spanID)
			continue
		}
		link := span.Links().AppendEmpty()
		link.SetTraceID(traceID)
		link.SetSpanID(spanID)
	}
}

func (g jaegerGroups) spansOf(group jaegerGroup) ptrace.SpanSlice {
	if spans, ok := g.spans[group]; ok {
		return spans
	}
	process, listed := g.processes[group.processID]
	if !listed {
		process = gjson.Parse(group.inlineProcess)
	}
	resource := g.traces.ResourceSpans().AppendEmpty()
	putTags(resource.Resource().Attributes(), process.Get("tags"))
	if service := process.Get("serviceName").Str; service != "" {
		resource.Resource().Attributes().PutStr("service.name", service)
	}
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(group.scope)
	scope.Scope().SetVersion(group.version)
	g.spans[group] = scope.Spans()
	return scope.Spans()
}

func putTags(attributes pcommon.Map, tags gjson.Result) {
	raw := map[string]any{}
	for _, tag := range tags.Array() {
		key, value := tag.Get("key").Str, tag.Get("value")
		switch strings.ToLower(tag.Get("type").Str) {
		case "int64":
			raw[key] = value.Int()
		case "float64":
			raw[key] = value.Float()
		case "bool":
			raw[key] = value.Bool()
		default:
			raw[key] = rawValue(value)
		}
	}
	fill(attributes, raw)
}

// take removes an attribute and returns its text.
func take(attributes pcommon.Map, key string) string {
	value, ok := attributes.Get(key)
	if !ok {
		return ""
	}
	text := value.AsString()
	attributes.Remove(key)
	return text
}
