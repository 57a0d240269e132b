package trajectory

import (
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/trajectory/internal/dialect"
)

// ScopeName is the instrumentation scope of Tracewarden's own output. A Reader
// skips it, so verdicts that are forwarded in a loop are not judged in turn.
const ScopeName = "github.com/tracewarden/tracewarden"

// ReaderConfig says how tasks are identified. The zero value suits every
// supported framework.
type ReaderConfig struct {
	// TaskIDAttributes name a task. They rank below tracewarden.task.id and
	// above the conversation and session ids.
	TaskIDAttributes []string `mapstructure:"task_id_attributes"`
	// IgnoreSessions stops conversation and session ids from joining traces.
	IgnoreSessions bool `mapstructure:"ignore_sessions"`
	// VersionAttributes are tried after gen_ai.agent.version and service.version.
	VersionAttributes []string `mapstructure:"version_attributes"`
	// NamespaceAttributes are the resource attributes that make up a namespace.
	// Nil means service.namespace and the deployment environment.
	NamespaceAttributes []string `mapstructure:"namespace_attributes"`
}

// Reader turns telemetry into records. It is safe for concurrent use.
type Reader struct {
	settings dialect.Settings
}

// NewReader checks the config and returns a reader.
func NewReader(config ReaderConfig) (*Reader, error) {
	return &Reader{settings: dialect.Settings{
		TaskIDAttributes:    config.TaskIDAttributes,
		IgnoreSessions:      config.IgnoreSessions,
		VersionAttributes:   config.VersionAttributes,
		NamespaceAttributes: config.NamespaceAttributes,
	}}, nil
}

// ReadTraces returns one record for each span.
func (r *Reader) ReadTraces(traces ptrace.Traces) []Record {
	reader := dialect.NewReader(&r.settings)
	records := make([]Record, 0, traces.SpanCount())
	for _, resource := range traces.ResourceSpans().All() {
		reader.SetResource(resource.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			if scope.Scope().Name() == ScopeName {
				continue
			}
			for _, span := range scope.Spans().All() {
				records = append(records, newRecord(reader.Span(scope.Scope().Name(), span)))
			}
		}
	}
	return records
}

// ReadLogs returns one record for each log record that bears on a task.
func (r *Reader) ReadLogs(logs plog.Logs) []Record {
	reader := dialect.NewReader(&r.settings)
	var records []Record
	for _, resource := range logs.ResourceLogs().All() {
		reader.SetResource(resource.Resource())
		for _, scope := range resource.ScopeLogs().All() {
			for _, log := range scope.LogRecords().All() {
				if f := reader.Log(scope.Scope().Name(), log); f != nil {
					records = append(records, newRecord(f))
				}
			}
		}
	}
	return records
}
