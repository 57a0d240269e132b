package redact

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Traces masks names, status messages and all attributes, in place.
func (m *Masker) Traces(traces ptrace.Traces) {
	for _, resource := range traces.ResourceSpans().All() {
		m.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeSpans().All() {
			m.attributes(scope.Scope().Attributes())
			for _, span := range scope.Spans().All() {
				span.SetName(m.Text(span.Name()))
				span.Status().SetMessage(m.Text(span.Status().Message()))
				m.attributes(span.Attributes())
				for _, event := range span.Events().All() {
					event.SetName(m.Text(event.Name()))
					m.attributes(event.Attributes())
				}
				for _, link := range span.Links().All() {
					m.attributes(link.Attributes())
				}
			}
		}
	}
}

// Logs masks bodies and all attributes, in place.
func (m *Masker) Logs(logs plog.Logs) {
	for _, resource := range logs.ResourceLogs().All() {
		m.attributes(resource.Resource().Attributes())
		for _, scope := range resource.ScopeLogs().All() {
			m.attributes(scope.Scope().Attributes())
			for _, record := range scope.LogRecords().All() {
				m.value("", record.Body())
				m.attributes(record.Attributes())
			}
		}
	}
}

func (m *Masker) attributes(attributes pcommon.Map) {
	for name, value := range attributes.All() {
		m.value(name, value)
	}
}

func (m *Masker) value(name string, value pcommon.Value) {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		if masked := m.field(name, value.Str()); masked != value.Str() {
			value.SetStr(masked)
		}
	case pcommon.ValueTypeBytes:
		text := string(value.Bytes().AsRaw())
		if masked := m.field(name, text); masked != text {
			value.Bytes().FromRaw([]byte(masked))
		}
	case pcommon.ValueTypeInt:
		// Fewer digits make no card, phone or password, and most numbers are counts.
		if value.Int() >= 1000 && (len(m.finders) > 0 || roleOf(name) == rolePassword) {
			if masked := m.field(name, value.AsString()); masked != value.AsString() {
				value.SetStr(masked)
			}
		}
	case pcommon.ValueTypeMap:
		m.attributes(value.Map())
	case pcommon.ValueTypeSlice:
		for _, item := range value.Slice().All() {
			m.value(name, item)
		}
	default:
	}
}

// field masks a value as it would be in a JSON field of that name.
func (m *Masker) field(name, value string) string {
	if role := roleOf(name); m.credentials && role != roleNone && !strings.HasPrefix(value, `{"`) && !strings.HasPrefix(value, `["`) {
		if found, ok := role.within(value, 0, len(value)); ok {
			value = m.replace(value, []match{found})
		}
	}
	return m.Text(m.namedPhone(name, value))
}
