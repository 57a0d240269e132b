// Package spantest builds telemetry for tests.
package spantest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/trajectory"
)

// Epoch is the time from which tests count milliseconds.
var Epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Attrs are attributes. A value is anything that pcommon.Value.FromRaw takes.
type Attrs = map[string]any

// Builder gathers spans and log records. Ids come from names, so they are the same in every run.
type Builder struct {
	Traces ptrace.Traces
	Logs   plog.Logs
	// Resource and Scope apply to what is added next.
	Resource Attrs
	Scope    string
	spans    int
}

// New returns a builder for the service "svc".
func New() *Builder {
	return &Builder{Traces: ptrace.NewTraces(), Logs: plog.NewLogs(), Resource: Attrs{"service.name": "svc"}, Scope: "test"}
}

// Span is a span that can be added to.
type Span struct {
	ptrace.Span
	builder *Builder
}

// Root starts a trace. Times are milliseconds from Epoch.
func (b *Builder) Root(trace, name string, start, end int, attributes Attrs) Span {
	return b.add(b.Unsent(trace), name, start, end, attributes).orphan()
}

// Unsent is a trace's root that never arrives, to be the parent of spans that do.
func (b *Builder) Unsent(trace string) Span {
	id := sha256.Sum256([]byte(trace))
	span := ptrace.NewSpan()
	span.SetTraceID(pcommon.TraceID(id[:16]))
	span.SetSpanID(pcommon.SpanID(id[16:24]))
	return Span{span, b}
}

// orphan makes a span the one that Unsent stands for.
func (s Span) orphan() Span {
	s.SetSpanID(s.ParentSpanID())
	s.SetParentSpanID(pcommon.SpanID{})
	return s
}

// Child adds a span inside this one.
func (s Span) Child(name string, start, end int, attributes Attrs) Span {
	return s.builder.add(s, name, start, end, attributes)
}

func (b *Builder) add(parent Span, name string, start, end int, attributes Attrs) Span {
	resource := b.Traces.ResourceSpans().AppendEmpty()
	fill(resource.Resource().Attributes(), b.Resource)
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(b.Scope)
	span := scope.Spans().AppendEmpty()
	b.spans++
	id := sha256.Sum256(fmt.Appendf(nil, "%s %s %d %d", parent.SpanID(), name, start, b.spans))
	span.SetTraceID(parent.TraceID())
	span.SetSpanID(pcommon.SpanID(id[:8]))
	span.SetParentSpanID(parent.SpanID())
	span.SetName(name)
	span.SetStartTimestamp(At(start))
	span.SetEndTimestamp(At(end))
	fill(span.Attributes(), attributes)
	return Span{span, b}
}

// With adds attributes.
func (s Span) With(attributes Attrs) Span {
	fill(s.Attributes(), attributes)
	return s
}

// Failed sets the status to ERROR.
func (s Span) Failed(message string) Span {
	s.Status().SetCode(ptrace.StatusCodeError)
	s.Status().SetMessage(message)
	return s
}

// Event adds a span event.
func (s Span) Event(name string, at int, attributes Attrs) Span {
	event := s.Events().AppendEmpty()
	event.SetName(name)
	event.SetTimestamp(At(at))
	fill(event.Attributes(), attributes)
	return s
}

// Log adds a log record that was emitted inside the span.
func (s Span) Log(eventName string, at int, attributes Attrs) plog.LogRecord {
	record := s.builder.Log(eventName, at, attributes)
	record.SetTraceID(s.TraceID())
	record.SetSpanID(s.SpanID())
	return record
}

// Log adds a log record that is in no trace.
func (b *Builder) Log(eventName string, at int, attributes Attrs) plog.LogRecord {
	resource := b.Logs.ResourceLogs().AppendEmpty()
	fill(resource.Resource().Attributes(), b.Resource)
	scope := resource.ScopeLogs().AppendEmpty()
	scope.Scope().SetName(b.Scope)
	record := scope.LogRecords().AppendEmpty()
	record.SetEventName(eventName)
	record.SetTimestamp(At(at))
	fill(record.Attributes(), attributes)
	return record
}

// RemoveSpans takes out the spans for which remove is true.
func (b *Builder) RemoveSpans(remove func(ptrace.Span) bool) {
	for _, resource := range b.Traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(remove)
		}
	}
}

// Records reads all that was built, with the default settings.
func (b *Builder) Records() []trajectory.Record { return b.RecordsWith(trajectory.ReaderConfig{}) }

// RecordsWith reads all that was built.
func (b *Builder) RecordsWith(config trajectory.ReaderConfig) []trajectory.Record {
	reader := must(trajectory.NewReader(config))
	return append(reader.ReadTraces(b.Traces), reader.ReadLogs(b.Logs)...)
}

// Tasks assembles all that was built.
func (b *Builder) Tasks() []*trajectory.Task { return trajectory.Assemble(b.Records()) }

// Task is the one task that was built. It panics if there is not exactly one.
func (b *Builder) Task() *trajectory.Task {
	tasks := b.Tasks()
	if len(tasks) != 1 {
		panic(fmt.Sprintf("got %d tasks, want 1", len(tasks)))
	}
	return tasks[0]
}

// At is a time in milliseconds from Epoch.
func At(ms int) pcommon.Timestamp {
	return pcommon.NewTimestampFromTime(Epoch.Add(time.Duration(ms) * time.Millisecond))
}

// JSON encodes a value.
func JSON(value any) string { return string(must(json.Marshal(value))) }

func fill(into pcommon.Map, attributes Attrs) {
	for key, value := range attributes {
		must(0, into.PutEmpty(key).FromRaw(value))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
