package export

import (
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// The SDKs' console exporters print the same facts under different keys. Each
// pick below lists Python's key, then JavaScript's, then Go's.

// IsConsoleSpan reports whether an object's fields are those of a printed span.
func IsConsoleSpan(fields map[string]gjson.Result) bool {
	return fields["context"].Get("span_id").Exists() && fields["start_time"].Exists() ||
		fields["traceId"].Exists() && fields["id"].Exists() && fields["attributes"].Exists() ||
		fields["SpanContext"].Get("SpanID").Exists()
}

// IsConsoleLog reports whether an object's fields are those of a printed log record.
func IsConsoleLog(fields map[string]gjson.Result) bool {
	return fields["body"].Exists() && (fields["severity_number"].Exists() || fields["severityNumber"].Exists()) ||
		fields["Body"].Exists() && fields["Severity"].Exists()
}

// ConsoleSpan adds a span that the Python, JavaScript or Go SDK printed.
func ConsoleSpan(doc gjson.Result, traces ptrace.Traces) error {
	var r fieldReader
	span := ptrace.NewSpan()
	span.SetName(pick(doc, "name", "Name").Str)
	span.SetTraceID(r.traceID(pick(doc, "context.trace_id", "traceId", "SpanContext.TraceID")))
	span.SetSpanID(r.spanID(pick(doc, "context.span_id", "id", "SpanContext.SpanID")))
	span.SetParentSpanID(r.spanID(pick(doc, "parent_id", "parentSpanContext.spanId", "parentId", "Parent.SpanID")))
	span.SetKind(consoleKind(doc))
	span.SetStartTimestamp(r.time(pick(doc, "start_time", "timestamp", "StartTime")))
	if end := pick(doc, "end_time", "EndTime"); end.Exists() {
		span.SetEndTimestamp(r.time(end))
	} else {
		span.SetEndTimestamp(span.StartTimestamp() + r.time(doc.Get("duration")))
	}
	span.Status().SetCode(statusCode(pick(doc, "status.status_code", "status.code", "Status.Code").String()))
	span.Status().SetMessage(pick(doc, "status.description", "status.message", "Status.Description").Str)
	putAttributes(span.Attributes(), pick(doc, "attributes", "Attributes"))
	span.SetDroppedAttributesCount(uint32(doc.Get("DroppedAttributes").Uint()))
	span.SetDroppedEventsCount(uint32(doc.Get("DroppedEvents").Uint()))
	for _, source := range pick(doc, "events", "Events").Array() {
		event := span.Events().AppendEmpty()
		event.SetName(pick(source, "name", "Name").Str)
		event.SetTimestamp(r.time(pick(source, "timestamp", "time", "Time")))
		putAttributes(event.Attributes(), pick(source, "attributes", "Attributes"))
	}
	for _, source := range pick(doc, "links", "Links").Array() {
		link := span.Links().AppendEmpty()
		link.SetTraceID(r.traceID(pick(source, "context.trace_id", "context.traceId", "SpanContext.TraceID")))
		link.SetSpanID(r.spanID(pick(source, "context.span_id", "context.spanId", "SpanContext.SpanID")))
		putAttributes(link.Attributes(), pick(source, "attributes", "Attributes"))
	}
	if r.err != nil {
		return r.err
	}
	resource := traces.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	putOrigin(doc, resource.Resource(), scope.Scope())
	span.MoveTo(scope.Spans().AppendEmpty())
	return nil
}

func consoleKind(doc gjson.Result) ptrace.SpanKind {
	kind := doc.Get("kind")
	switch kind.Type {
	case gjson.String:
		return spanKind(kind.Str)
	case gjson.Number: // JavaScript counts from internal, OTLP from unspecified
		return ptrace.SpanKind(kind.Int() + 1)
	}
	return ptrace.SpanKind(doc.Get("SpanKind").Int())
}

// ConsoleLog adds a log record that the Python, JavaScript or Go SDK printed.
func ConsoleLog(doc gjson.Result, logs plog.Logs) error {
	var r fieldReader
	record := plog.NewLogRecord()
	record.SetTraceID(r.traceID(pick(doc, "trace_id", "traceId", "TraceID")))
	record.SetSpanID(r.spanID(pick(doc, "span_id", "spanId", "SpanID")))
	record.SetTimestamp(r.time(pick(doc, "timestamp", "Timestamp")))
	record.SetObservedTimestamp(r.time(pick(doc, "observed_timestamp", "ObservedTimestamp")))
	record.SetEventName(pick(doc, "event_name", "eventName", "EventName").Str)
	record.SetSeverityNumber(plog.SeverityNumber(pick(doc, "severity_number", "severityNumber", "Severity").Int()))
	record.SetSeverityText(pick(doc, "severity_text", "severityText", "SeverityText").Str)
	record.SetDroppedAttributesCount(uint32(pick(doc, "dropped_attributes", "DroppedAttributes").Uint()))
	putAttributes(record.Attributes(), pick(doc, "attributes", "Attributes"))
	if typed := doc.Get("Body"); typed.Exists() {
		setValue(record.Body(), typedValue(typed))
	} else {
		setValue(record.Body(), rawValue(doc.Get("body")))
	}
	if r.err != nil {
		return r.err
	}
	resource := logs.ResourceLogs().AppendEmpty()
	scope := resource.ScopeLogs().AppendEmpty()
	putOrigin(doc, resource.Resource(), scope.Scope())
	record.MoveTo(scope.LogRecords().AppendEmpty())
	return nil
}

func putOrigin(doc gjson.Result, resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	putAttributes(resource.Attributes(), pick(doc, "resource.attributes", "resource", "Resource"))
	source := pick(doc, "instrumentationScope", "InstrumentationScope", "InstrumentationLibrary", "Scope")
	scope.SetName(pick(source, "name", "Name").Str)
	scope.SetVersion(pick(source, "version", "Version").Str)
}
