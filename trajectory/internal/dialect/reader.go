package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// remoteParentFlags are set together on a span whose parent is in another process.
const remoteParentFlags = 0x300

// Reader reads the spans and log records of one resource at a time. It reuses
// its buffers, so it serves one goroutine.
type Reader struct {
	settings   *Settings
	resource   Attributes
	attributes Attributes
	namespace  string
}

// NewReader returns a reader. Call SetResource before reading.
func NewReader(settings *Settings) *Reader {
	return &Reader{settings: settings, resource: Attributes{}, attributes: Attributes{}}
}

// SetResource names the resource of what is read next.
func (r *Reader) SetResource(resource pcommon.Resource) {
	r.resource.load(resource.Attributes())
	r.namespace = r.settings.namespace(r.resource)
}

// Span reads a span. Every span gives facts, if only its place in the tree.
func (r *Reader) Span(scope string, span ptrace.Span) *facts.Facts {
	f := &facts.Facts{
		Trace: span.TraceID(), Span: span.SpanID(), Parent: span.ParentSpanID(),
		Entry: span.Flags()&remoteParentFlags == remoteParentFlags ||
			span.Kind() == ptrace.SpanKindServer || span.Kind() == ptrace.SpanKindConsumer,
		Start:         nanos(cmp.Or(span.StartTimestamp(), span.EndTimestamp())),
		End:           nanos(max(span.StartTimestamp(), span.EndTimestamp())),
		Scope:         validText(scope),
		Dropped:       span.DroppedAttributesCount() > 0 || span.DroppedEventsCount() > 0,
		DroppedEvents: span.DroppedEventsCount() > 0,
	}
	s := &Span{Attributes: r.attributes.load(span.Attributes()), Resource: r.resource, Title: validText(span.Name()), Facts: f}
	for _, event := range span.Events().All() {
		s.Events = append(s.Events, Event{Attributes{}.load(event.Attributes()), event.Name(), nanos(event.Timestamp())})
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		_, exception := s.Exception()
		s.Fail(cmp.Or(validText(span.Status().Message()), exception))
	}
	f.Sampled = isSampled(span, s)
	r.read(s)
	return f
}

// Log reads a log record, or returns nil if it says nothing of an agent.
func (r *Reader) Log(scope string, record plog.LogRecord) *facts.Facts {
	at := nanos(cmp.Or(record.Timestamp(), record.ObservedTimestamp()))
	f := &facts.Facts{Trace: record.TraceID(), Span: record.SpanID(), Log: true, Start: at, End: at, Scope: validText(scope)}
	attributes := r.attributes.load(record.Attributes())
	if record.Body().Type() == pcommon.ValueTypeMap {
		for key, value := range record.Body().Map().All() {
			if !attributes.Has(key) {
				attributes[key] = value
			}
		}
	}
	name := validText(cmp.Or(record.EventName(), attributes.Str("event.name"), record.Body().Str()))
	// Some emitters put only the last part of the name in the attribute.
	if body := record.Body().Str(); strings.HasSuffix(body, "."+name) && !strings.Contains(body, " ") {
		name = validText(body)
	}
	s := &Span{Attributes: attributes, Resource: r.resource, Title: name, Events: []Event{{attributes, name, at}}, Facts: f}
	r.read(s)
	if !f.Concerns() {
		return nil
	}
	return f
}

func (r *Reader) read(s *Span) {
	f := s.Facts
	readMappings(s, r.settings.Mappings, true)
	for i := range dialects {
		if d := &dialects[i]; d.Recognises(s) {
			facts.Fill(&f.Dialect, d.Name)
			d.Read(s)
		}
	}
	readMappings(s, r.settings.Mappings, false)
	readOwnAttributes(s)
	r.settings.readEvaluations(s)
	r.settings.identify(s)
	f.Namespace, f.Service = r.namespace, r.resource.Str("service.name")
	if errorType := s.Str("error.type"); errorType != "" {
		s.Fail(errorType)
	}
	if f.Kind == facts.KindTool {
		concludeTool(s)
	}
	r.price(s)
	f.Setup.NoModel = f.Kind == facts.KindModel && f.Name == ""
	facts.Fill(&f.Name, s.Title)
	f.Error = clip(withoutStack(f.Error))
	concludeSetup(s)
	keepAttributes(s)
}

func (r *Reader) price(s *Span) {
	usage, model := &s.Facts.Usage, s.Facts.Name
	if s.Facts.Kind == facts.KindAgent {
		model = s.Str("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
	}
	if usage.CostUSD == nil && usage.Input != nil {
		usage.PricedUSD = r.settings.Prices.Cost(model, usage.Input, usage.Output, usage.CacheRead, usage.CacheWrite)
	}
}

var samplingThreshold = regexp.MustCompile(`\bot=[^,]*\bth:0*[1-9a-f]`)

// isSampled looks for the marks that samplers leave: OpenTelemetry's threshold,
// Jaeger's probability and Honeycomb's rate.
func isSampled(span ptrace.Span, s *Span) bool {
	probability, rate := s.Number("sampler.param", "sampling.probability"), s.Number("SampleRate", "sampleRate")
	return samplingThreshold.MatchString(span.TraceState().AsRaw()) || probability != nil && *probability < 1 || rate != nil && *rate > 1
}

// maxKeptValue is the most bytes kept of an attribute that is not content.
const maxKeptValue = 1024

func keepAttributes(s *Span) {
	f := s.Facts
	outermost := f.Kind == facts.KindAgent || f.Kind == facts.KindRequest || f.Entry || !f.Log && f.Parent == [8]byte{}
	if f.Kind == facts.KindContent || f.Kind == facts.KindOther && !outermost {
		return
	}
	f.Attributes = make(map[string]string, len(s.Attributes))
	if outermost {
		for key, value := range s.Resource {
			f.Attributes[validText(key)] = clip(asText(value))
		}
	}
	for key, value := range s.Attributes {
		if !slices.ContainsFunc(contentPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			f.Attributes[validText(key)] = clip(asText(value))
		}
	}
}

func clip(s string) string {
	if len(s) <= maxKeptValue {
		return s
	}
	return strings.ToValidUTF8(s[:maxKeptValue], "") + "…"
}

// withoutStack drops the stack trace that some SDKs append to a message.
func withoutStack(message string) string {
	message, _, _ = strings.Cut(message, "\n\n")
	message, _, _ = strings.Cut(message, "\n    at ")
	return message
}
