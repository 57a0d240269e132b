// Package parcel owns how a task and its verdicts are written into OTLP, for
// their way from the trajectory connector to the exporters.
//
// A parcel is one span, so that no stock processor can split it. The task's
// fields are its attributes; turns, steps, new records and verdicts are its
// events. It is a child of the agent's root span, so it shows inside the
// agent's trace in any backend.
package parcel

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	taskSpan        = "tracewarden.task"
	bookkeepingSpan = "tracewarden.bookkeeping"
	turnEvent       = "tracewarden.turn"
	stepEvent       = "tracewarden.step"
	recordEvent     = "tracewarden.record"
)

// Parcel is one revision of a task, with the records that the store lacks.
//
// With a Key and no Task, it says that there is no task by that name: its
// traces went to ReplacedBy, or show no agent activity yet. With neither, it
// carries only records.
type Parcel struct {
	// Receipt is what the store reports when it has the parcel durably. It is 0
	// for a preview: a task judged while its history was out of reach, which
	// counts for metrics and is not stored.
	Receipt uint64

	Key trajectory.Key
	// Revision orders the parcels of one Key. Of two equal ones, the later wins.
	// A preview has that of the revision that it builds on, or 0.
	Revision uint64
	// TraceIDs and RecordCount say what the revision was built from.
	TraceIDs    []string
	RecordCount int
	Task        *trajectory.Task
	ReplacedBy  trajectory.Key
	// Counted is what had been counted of the task before this process took it up.
	Counted tally.Tally

	Records []Record
}

// IsPreview reports whether the parcel is for the metrics alone.
func (p *Parcel) IsPreview() bool { return p.Receipt == 0 }

// IsPartial reports whether the parcel may lack what the store holds of its task.
func (p *Parcel) IsPartial() bool { return p.IsPreview() && p.Revision == 0 }

// Tally is what the store keeps as counted, for a later process to go on from.
func (p *Parcel) Tally(judgement *rules.Judgement) tally.Tally {
	if p.Task == nil {
		return tally.Tally{}
	}
	counted := tally.Of(p.Task, judgement)
	earlier, _ := p.Counted.Split()
	counted.Raise(earlier)
	return counted
}

// Record is a record as the store keeps it.
type Record struct {
	TraceID, SpanID string // hex
	Digest          uint64
	IsLog           bool
	NamedTask       trajectory.Key
	Data            []byte
}

// RecordOf prepares a record for the store.
func RecordOf(r trajectory.Record) Record {
	named, _ := r.NamedTask()
	return Record{
		TraceID: r.TraceID().String(), SpanID: r.SpanID().String(), Digest: r.Digest(),
		IsLog: r.IsLog(), NamedTask: named, Data: r.Bytes(),
	}
}

// NewTraces returns traces that are marked as Tracewarden's own, and the place for their spans.
func NewTraces() (ptrace.Traces, ptrace.SpanSlice) {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "tracewarden")
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(trajectory.ScopeName)
	return traces, scope.Spans()
}

// Pack writes parcels as spans, in order.
func Pack(parcels []*Parcel) ptrace.Traces {
	traces, spans := NewTraces()
	for _, p := range parcels {
		p.write(spans.AppendEmpty())
	}
	return traces
}

func (p *Parcel) write(span ptrace.Span) {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", p.Key.Namespace, p.Key.ID, p.Revision, p.Receipt))
	span.SetName(bookkeepingSpan)
	span.SetTraceID(pcommon.TraceID(id[:16]))
	span.SetSpanID(pcommon.SpanID(id[16:24]))
	parcelFields(writeTo(span.Attributes()), p)
	if task := p.Task; task != nil {
		span.SetName(taskSpan)
		span.SetTraceID(pcommon.TraceID(decodeID(task.TraceIDs[0], 16)))
		span.SetParentSpanID(pcommon.SpanID(decodeID(task.RootSpanID, 8)))
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(task.Start))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(task.End))
		taskFields(writeTo(span.Attributes()), task)
		writeEvents(span, turnEvent, task.Turns, turnFields)
		writeEvents(span, stepEvent, task.Steps, stepFields)
	}
	writeEvents(span, recordEvent, p.Records, recordFields)
}

func decodeID(text string, size int) []byte {
	if id, err := hex.DecodeString(text); err == nil && len(id) == size {
		return id
	}
	return make([]byte, size)
}

// Span is a parcel as it travels.
type Span struct{ span ptrace.Span }

// Spans yields the parcels in traces, and passes over any other span.
func Spans(traces ptrace.Traces) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, resource := range traces.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				if scope.Scope().Name() != trajectory.ScopeName {
					continue
				}
				for _, span := range scope.Spans().All() {
					if !yield(Span{span}) {
						return
					}
				}
			}
		}
	}
}

// Open reads the parcel, without its records.
func (s Span) Open() *Parcel {
	p := new(Parcel)
	parcelFields(readFrom(s.span.Attributes()), p)
	if s.span.Name() == taskSpan {
		p.Task = &trajectory.Task{
			Key: p.Key, TraceIDs: p.TraceIDs,
			Turns: readEvents(s.span, turnEvent, turnFields), Steps: readEvents(s.span, stepEvent, stepFields),
		}
		taskFields(readFrom(s.span.Attributes()), p.Task)
	}
	return p
}

// Records reads the parcel's records.
func (s Span) Records() []Record { return readEvents(s.span, recordEvent, recordFields) }

func writeEvents[T any](span ptrace.Span, name string, items []T, fields func(codec, *T)) {
	for i := range items {
		event := span.Events().AppendEmpty()
		event.SetName(name)
		event.SetTimestamp(span.EndTimestamp())
		fields(writeTo(event.Attributes()), &items[i])
	}
}

func readEvents[T any](span ptrace.Span, name string, fields func(codec, *T)) []T {
	var items []T
	for _, event := range span.Events().All() {
		if event.Name() == name {
			items = append(items, *new(T))
			fields(readFrom(event.Attributes()), &items[len(items)-1])
		}
	}
	return items
}
